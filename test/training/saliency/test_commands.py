import json

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from saliency_samples import bdda_folder, dreyeve_folder, drivesal, fixation_folder, spot

from drivesal_ros.errors import DrivesalError
from drivesal_ros.saliency.network import load_network
from drivesal_ros.training.saliency import default
from drivesal_ros.training.saliency.layouts import find_examples

SMALL = ["--pretrained", "none", "--scale", 0.05, "--batch", 2]


@pytest.fixture(scope="module")
def spots(tmp_path_factory):
    """The arguments that name a folder of fixations, its masks and a cache."""
    folder = fixation_folder(tmp_path_factory.mktemp("spots"))
    return [folder, "--masks", folder / "masks", "--cache", folder / "cache", "--views", 2]


def test_the_default_network_learns_gaze_and_objects(spots, tmp_path):
    weights = tmp_path / "own.safetensors"
    drivesal("train", "saliency", *spots, "--steps", 80, "--hold-out", 4, "--out", weights)
    image = spot(44, 16)
    image[-12:, :16] = 0, 0, 200
    cv2.imwrite(str(tmp_path / "new.png"), image)
    maps = {}
    for layer in ("gaze", "sage"):
        out = tmp_path / layer
        drivesal(
            "saliency", tmp_path / "new.png", "--out", out, "--weights", weights, "--layer", layer
        )
        maps[layer] = cv2.imread(str(out / "new.png"), cv2.IMREAD_UNCHANGED) / 65535
    assert np.unravel_index(maps["gaze"].argmax(), (48, 64)) == pytest.approx((16, 44), abs=5)
    assert maps["gaze"][-6, 8] < 0.1 < 0.4 < maps["sage"][-6, 8]
    table = drivesal("train", "saliency-score", *spots[:-2], "--weights", weights)
    assert all(word in table for word in ("gaze", "sage", "KL", "CC", "NSS", "F1", "MAE"))


def test_an_interrupted_run_resumes_to_the_same_weights(spots, tmp_path, monkeypatch):
    command = ["train", "saliency", *spots, "--steps", 9, "--device", "cpu", "--out"]
    assert "step 3: gaze KL" in drivesal(*command, tmp_path / "whole")
    steps, loss = iter(range(5)), default._loss
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(default, "_loss", lambda *parts: (next(steps), loss(*parts))[1])
        drivesal(*command, tmp_path / "broken")
    with pytest.raises(DrivesalError, match="--resume"):
        drivesal(*command, tmp_path / "broken")
    with pytest.raises(DrivesalError, match="other options"):
        drivesal(*command, tmp_path / "broken", "--resume", "--seed", 1)
    assert "step 3:" not in drivesal(*command, tmp_path / "broken", "--resume")
    whole, resumed = load_file(tmp_path / "whole"), load_file(tmp_path / "broken")
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["broken", "whole"]


@pytest.mark.parametrize(
    ("layout", "network", "target"),
    [(bdda_folder, "bdda", "sage"), (dreyeve_folder, "dreyeve", "gaze")],
)
def test_a_video_network_trains_on_its_data_sets_layout(tmp_path, layout, network, target):
    folder, masks = layout(tmp_path / "data"), tmp_path / "masks"
    for example in find_examples(folder):
        (masks / example.name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(masks / f"{example.name}.png"), np.eye(4, dtype=np.uint8))
    choices = ["--network", network, "--target", target, "--steps", 1, "--workers", 1, *SMALL]
    places = ["--masks", masks, "--cache", tmp_path / "cache", "--out", tmp_path / "own"]
    assert f"step 1: {target} KL" in drivesal("train", "saliency", folder, *choices, *places)
    model = load_network(tmp_path / "own")
    assert (type(model).__name__.lower(), model.target) == (network, target)


def test_the_experiment_sets_gaze_against_sage(spots, tmp_path):
    networks = ["--network", "default", "--network", "bdda", "--folds", 2, "--steps", 40]
    drivesal("train", "saliency-experiment", *spots, *networks, *SMALL, "--out", tmp_path / "r")
    results = json.loads((tmp_path / "r").read_text())
    rows = {(row["network"], row["layer"]): row for row in results["rows"]}
    assert results["scored_examples"] == 8
    assert len(rows) == 4
    assert rows["default", "sage"]["F1"] > rows["default", "gaze"]["F1"]
    assert (rows["bdda", "gaze"]["pretrained"], rows["bdda", "gaze"]["parameters"]) == (
        "none",
        5250,
    )
    assert all(row.keys() >= {"KL", "CC", "NSS", "F1", "MAE", "fps"} for row in rows.values())


def test_the_experiment_checks_every_networks_first_weights_before_it_trains(spots, tmp_path):
    networks = ["--network", "default", "--network", "mlnet", "--steps", 1]
    with pytest.raises(DrivesalError, match="do not fit"):
        drivesal(
            *("train", "saliency-experiment", *spots, *networks, "--out", tmp_path / "r"),
            *("--pretrained", "facebook/dinov2-small"),
        )
    assert not list(tmp_path.iterdir())


def test_bad_choices_are_explained(spots, tmp_path):
    command = ["train", "saliency", "--out", tmp_path / "own", *spots[1:]]
    for arguments, message in (
        ([tmp_path / "gone"], "not a folder"),
        ([spots[0] / "images", "--hold-out", 0], "No example to train on has gaze"),
        ([spots[0], "--device", "gpu"], "device is 'gpu'"),
        ([spots[0], "--hold-out", 1], "2 or more"),
        ([spots[0], "--masks", tmp_path / "gone"], "gone"),
    ):
        with pytest.raises(DrivesalError, match=message):
            drivesal(*command, *arguments)
    (tmp_path / "own").write_text("earlier")
    with pytest.raises(DrivesalError, match="--overwrite"):
        drivesal(*command, spots[0])
