import json
import math
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from track_scenes import Mover, last_agents, table
from typer.testing import CliRunner

from drivesal_ros.cli import app
from drivesal_ros.inputs.track_table import read_track_table, write_track_table
from drivesal_ros.pipeline import Pipeline
from drivesal_ros.ranking.model import load_model
from drivesal_ros.ranking.tables import with_velocities
from drivesal_ros.replay.importance_metrics import importance_metrics, median_vote
from drivesal_ros.settings.files import load_settings
from drivesal_ros.settings.vehicle import VehicleSettings
from drivesal_ros.synthetic import scenes
from drivesal_ros.synthetic.sensors import Rig, Sensors
from drivesal_ros.training.ranking import recipe
from drivesal_ros.training.ranking.caption_metrics import caption_metrics
from drivesal_ros.training.ranking.hindsight import recorded_moments
from drivesal_ros.training.ranking.losses import JointLoss
from drivesal_ros.training.ranking.teacher import teach
from drivesal_ros.training.ranking.votes import paper_label, vote_targets


def run(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def importance(frames):
    (moment,) = recorded_moments(list(with_velocities(frames)), slice(5, 6))
    return teach(moment, VehicleSettings())[0]


def test_the_teacher_sees_both_of_two_cars_that_block_the_path():
    first, second, parked = importance(
        table([Mover("car", 14, 0), Mover("car", 21, 0), Mover("car", 18, 8)])
    )
    assert min(first, second) > 2.5
    assert parked < 1


def test_the_teacher_uses_hindsight():
    waits = table([Mover("pedestrian", -4, -6)], frames=40)
    steps_out = table([Mover("pedestrian", -4, -6)], frames=40)
    for step, frame in enumerate(steps_out[10:]):
        frame.agents.position_m[0, 1] += 0.25 * step
    assert importance(steps_out)[0] > importance(waits)[0] + 0.7


def test_the_papers_rule_takes_the_commonest_important_vote_and_ties_go_up():
    votes = np.array([[3, 2, 0, 0], [1, 2, 0, 2], [5, 0, 0, 0], [0, 1, 3, 1]])
    assert paper_label(votes).tolist() == [1, 3, 0, 2]
    assert median_vote(np.array([[0, 9, 9, 0], [0, 8, 1, 9]])).tolist() == [1, 2]


def test_votes_are_interpolated_between_ratings_only():
    frames = table([Mover("car", 20, 0)], frames=7)
    frames[1].votes[0], frames[5].votes[0] = [0, 4, 0, 0], [0, 0, 2, 2]
    targets = np.concatenate(vote_targets(frames))
    assert targets[3].tolist() == [0, 0.5, 0.25, 0.25]
    assert not targets[[0, 6]].any()


def test_under_estimation_is_weighted_by_how_far_it_falls_short():
    logits = torch.tensor([[2.0, 0, 0, 0]] * 4 + [[0, 0, 0, 2.0]])
    batch = {"target": torch.eye(4)[[0, 1, 2, 3, 0]], "low_covers_none": torch.zeros(5, dtype=bool)}
    weighted = JointLoss(under_estimation=(2, 3, 4)).level_losses(logits, batch)
    plain = JointLoss().level_losses(logits, batch)
    assert (weighted / plain).tolist() == pytest.approx([1, 2, 3, 4, 1])
    assert plain[1] == pytest.approx(math.log(math.e**2 + 3))


def test_importance_metrics_equal_values_worked_by_hand():
    votes = np.array([[0, 0, 0, 3], [0, 3, 0, 0], [0, 1, 2, 0], [0, 2, 1, 0], [0, 0, 0, 0]])
    figures = importance_metrics(
        np.array([0.9, 0.8, 0.7, 0.1, 1]), np.array([3, 2, 2, 0, 3]), votes
    )
    assert figures["rated_rows"] == 4
    assert figures["ap"] == pytest.approx((1 + 2 / 3) / 2)
    assert figures["spearman"] == pytest.approx(0.4)
    assert (figures["f1"], figures["accuracy"]) == (0.8, 0.75)
    assert figures["confusion"]["low"] == {"low": 1, "medium": 1, "high": 0}


def test_caption_metrics_tell_the_same_caption_from_another():
    said = ["The car is in the ego lane and stopped.", "The bus is far off on the left today."]
    same = caption_metrics(list(zip(said, said, strict=True)))
    swapped = caption_metrics(list(zip(said, said[::-1], strict=True)))
    assert (same["bleu_4"], same["rouge_l"]) == pytest.approx((100, 100))
    names = ["bleu_4", "rouge_l", "cider", *["meteor"] * bool(shutil.which("java"))]
    assert all(swapped[name] < same[name] / 2 for name in names)


def test_the_shipped_weights_beat_the_baselines_on_the_drive_they_never_saw(data):
    figures = json.loads(run("evaluate", data / "rated/kitti_0005.csv", "--json"))["importance"]
    assert figures["model"]["ap"] > max(0.85, figures["nearest_first"]["ap"] + 0.1)


def test_own_votes_change_the_ranking_and_are_cross_validated(tmp_path, monkeypatch):
    for name in ("_SCENES", "_RENDERED_SCENES", "_STREAM_STEPS"):
        monkeypatch.setattr(recipe, name, 30)

    def truck_lovers(y_m):
        frames = table([Mover("truck", 35, y_m), Mover("car", 25, 0, 8)])
        return [replace(f, votes=np.array([[0, 0, 0, 5], [0, 5, 0, 0]])) for f in frames]

    for y_m in (8, 10):
        write_track_table(tmp_path / f"{y_m}.csv", truck_lovers(y_m))
    out = tmp_path / "own.safetensors"
    printed = run(
        *("train", "ranking", "--rated", tmp_path, "--start-from", "generated", "--out", out),
        *("--cross-validate", "--effort", 0.06),
    )
    assert "nearest_first" in printed
    before, after = (
        last_agents(truck_lovers(9), load_model(w))[0] for w in ("generated", str(out))
    )
    assert after["score"] > 2 * before["score"]
    assert not list(tmp_path.glob("*.checkpoints"))


def test_the_paper_configuration_trains_on_a_labelled_drive_and_runs(tmp_path):
    run("generate", "--out", drive := tmp_path / "drive", "--width", 192, "--frames", 3)
    frames = read_track_table(drive / "truth.csv")
    for frame in frames:
        frame.votes[:] = np.eye(4)[3 * (np.abs(frame.agents.position_m[:, 1]) < 2)]
    write_track_table(drive / "truth.csv", frames)
    run(
        *("train", "ranking", "--drive", drive, "--out", out := tmp_path / "paper.safetensors"),
        *("--config", "paper", "--image-height-px", 32, "--no-pretrained", "--two-levels"),
        *("--paper-votes", "--effort", 0.002),
    )
    model = load_model(str(out))
    assert sum(p.numel() for p in model.streams.rgb.network.parameters()) > 42_000_000
    assert model.streams.rgb.to_agent.weight.any()

    frame, truth = Sensors(scenes.red_light(), Rig(64)).capture(1.0)
    pipeline = Pipeline(load_settings(None, {"ranking.weights": str(out)}))
    ranking = pipeline.process(replace(frame, tracks=truth.agents)).ranking
    assert ranking.probabilities[:, [0, 3]].sum(axis=1) == pytest.approx([1] * len(truth.agents))


def test_each_stream_is_scored_on_an_unseen_junction():
    _, _, *rows = run("train", "ranking-streams", "--scenes", 1).splitlines()
    cells = [[cell.strip() for cell in row.strip("|").split("|")] for row in rows]
    assert [row[0] for row in cells] == ["all", "no rgb", "no depth", "no points", "geometry alone"]
    assert all(float(row[-1]) > 0.3 for row in cells)
