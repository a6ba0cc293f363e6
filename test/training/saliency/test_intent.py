from dataclasses import replace

import numpy as np
import pytest
import torch
from saliency_samples import drivesal

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.track_table import write_track_table
from drivesal_ros.saliency.intent import load_crossing_model
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.vocabulary import AgentClass
from drivesal_ros.synthetic.scenes import pedestrian_ahead
from drivesal_ros.training.saliency.hindsight import label_drive

START = pedestrian_ahead().truth(0)


def drive(place_m, speed_mps=2.0):
    """Six seconds straight on, with one pedestrian at `place_m(time_s)` over the ground."""
    frames = []
    for time_s in np.arange(30) * 0.2:
        x_m, y_m = place_m(time_s)
        position_m = [x_m - np.nan_to_num(speed_mps) * time_s, y_m, 0.9]
        frames.append(
            replace(
                START,
                stamp_ns=START.stamp_ns + round(time_s * 1e9),
                agents=Agents.of(1, track=1, kind=AgentClass.PEDESTRIAN, position_m=position_m),
                ego=EgoState(speed_mps, 0.0),
                occlusion=START.occlusion[:1],
                votes=START.votes[:1],
                captions=(None,),
            )
        )
    return frames


def crosses(time_s):
    return 25, 1.4 * time_s - 6


def strolls(time_s):
    return 20 + 1.4 * time_s, -4


def test_hindsight_tells_crossing_from_strolling_and_standing_in_the_lane():
    assert label_drive(drive(crosses)).crossed.all()
    for place_m in (strolls, lambda _: (25, 0)):
        crossed = label_drive(drive(place_m)).crossed
        assert len(crossed) > 10
        assert not crossed.any()


def test_the_future_is_in_the_labels_and_never_in_the_features():
    stays = label_drive(drive(lambda _: (25, -3)))
    sets_off = label_drive(drive(lambda time_s: (25, 1.4 * max(time_s - 2, 0) - 3)))
    assert np.array_equal(stays.features[:8], sets_off.features[:8])
    assert sets_off.crossed[:8].all()
    assert not sets_off.extrapolated[:8].any()


@pytest.mark.parametrize("speed_mps", [np.nan, 14.0])
def test_a_fast_or_unknown_speed_gives_no_labels(speed_mps):
    assert not len(label_drive(drive(crosses, speed_mps)).crossed)


def test_the_command_trains_and_scores_on_drives_left_out(tmp_path):
    for name, place_m in zip("abcd", (crosses, crosses, strolls, strolls), strict=True):
        write_track_table(tmp_path / f"{name}.csv", drive(place_m))
    command = ["train", "intent", "--scenes", 0, "--steps", 60, "--out"]
    assert "1.000" in drivesal(*command, tmp_path / "own", tmp_path, "--folds", 2)
    model = load_crossing_model(str(tmp_path / "own"))
    for place_m, crossing in ((crosses, True), (strolls, False)):
        logits = model(torch.tensor(label_drive(drive(place_m)).features).float())
        assert ((logits > 0) == crossing).all()
    with pytest.raises(DrivesalError, match="others who do not"):
        drivesal(*command, tmp_path / "other", tmp_path / "a.csv", "--folds", 0)
    with pytest.raises(DrivesalError, match="2 or more"):
        drivesal(*command, tmp_path / "other", tmp_path, "--folds", 1)
    (tmp_path / "empty").mkdir()
    with pytest.raises(DrivesalError, match="holds no track table"):
        drivesal(*command, tmp_path / "other", tmp_path / "empty")
