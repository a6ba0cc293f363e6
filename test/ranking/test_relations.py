from dataclasses import replace

import numpy as np
import pytest
from track_scenes import Mover, last_agents, records, table

from drivesal_ros.ranking.levels import Levels
from drivesal_ros.ranking.model import load_model
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.vocabulary import Level
from drivesal_ros.settings.files import load_settings


@pytest.fixture(scope="module")
def careless():
    """Weights that call everything unimportant."""
    model = load_model("default")
    model.classifier[-1].bias.data[Level.NONE] = 100.0
    return model


@pytest.mark.parametrize(
    ("mover", "lane", "action", "direction", "response"),
    [
        (Mover("car", 20, 0, 8), "ego", "moving", "away", "following"),
        (Mover("car", 30, 3.5, -8), "left_neighbour", "moving", "towards", "none"),
        (Mover("car", 15, -3.2), "right_neighbour", "stopped", "none", "none"),
        (Mover("car", 25, 0), "ego", "stopped", "none", "stopping"),
        (Mover("car", -12, 0, 8), "behind", "moving", "towards", "none"),
        (Mover("car", 25, 14, 0, -7), "left_other", "crossing", "towards", "yielding"),
        (Mover("pedestrian", 20, 0.5, 0, 1.4), "ego", "crossing", "none", "yielding"),
        (
            Mover("pedestrian", 15, -6, 0, 1.4),
            "right_other",
            "walking_to_cross",
            "towards",
            "yielding",
        ),
        (Mover("pedestrian", 15, -6, 1.4), "right_other", "moving", "away", "none"),
    ],
)
def test_where_and_how_are_measured(mover, lane, action, direction, response):
    (agent,) = last_agents(table([mover]))
    found = [agent[name] for name in ("lane", "action", "direction", "response")]
    assert found == [lane, action, direction, response]


def test_time_to_collision_is_from_bumper_to_bumper():
    (agent,) = last_agents(table([Mover("car", 24.35, 0, 2)], speed_mps=10))
    assert agent["time_to_collision"] == pytest.approx(2.5, abs=0.06)


def test_motion_is_unknown_in_a_tracks_first_frame():
    (agent,) = last_agents(table([Mover("car", 20, 0, 8)], frames=1))
    assert agent["velocity"] is agent["action"] is agent["time_to_collision"] is None


def test_without_ego_speed_a_collision_is_still_seen_but_no_ground_velocity_is_claimed(careless):
    frames = [replace(f, ego=EgoState()) for f in table([Mover("car", 15, 0)])]
    (agent,) = last_agents(frames, careless)
    assert (agent["velocity"], agent["action"], agent["level"]) == (None, None, "high")


@pytest.mark.parametrize(
    ("mover", "speed_mps", "high"),
    [
        (Mover("pedestrian", 14, -2.2, 0, 1.4), 8, True),
        (Mover("car", 0, 14, 0, -8), 0, True),
        (Mover("car", 70, 0), 20, True),  # 3.6 m/s² is needed, though 3.3 s away
        (Mover("car", 90, 0), 20, False),
        (Mover("car", 70, 0, 10), 20, False),  # its own speed leaves room
        (Mover("car", 10, 0, 20), 20, False),
        (Mover("car", 10, -2.6), 10, False),
        (Mover("traffic_light", 10, 0), 10, False),
    ],
)
def test_the_floor_holds_whatever_the_weights(careless, mover, speed_mps, high):
    (agent,) = last_agents(table([mover], speed_mps), careless)
    assert (agent["level"], agent["by_floor"]) == (("high", True) if high else ("none", False))
    assert (agent["caption"] is not None) == high


def test_the_floors_limits_are_settings(careless):
    strict = load_settings(None, {"ranking.floor_braking_mps2": 2.0})
    assert last_agents(table([Mover("car", 90, 0)], 20), careless, strict)[0]["by_floor"]


@pytest.mark.parametrize("rate_hz", [5, 10, 30])
def test_the_frame_rate_does_not_change_the_answer(rate_hz):
    movers = [Mover("car", 18, 0, 7), Mover("car", 25, -3.4), Mover("pedestrian", 15, -3, 0, 1.3)]
    usual, found = (last_agents(table(movers, frames=2 * r, rate_hz=r)) for r in (10, rate_hz))
    assert [a["score"] for a in found] == pytest.approx([a["score"] for a in usual], abs=0.03)
    assert found[0]["velocity"] == pytest.approx([7, 0], abs=0.05)


def test_what_network_and_floor_both_call_high_gains_rank():
    probabilities = np.array([[0, 1, 0, 0], [0, 0, 0.15, 0.85], [0, 0, 0.25, 0.75]])
    level, score, _ = Levels().update(0, np.arange(3), probabilities, np.arange(3) != 1, 0.5)
    assert level.tolist() == [3, 3, 3]
    assert score[0] < score[1] < score[2] <= 1


def test_a_level_rises_at_once_and_falls_only_after_the_hold():
    levels, seen = Levels(), []
    for step, level in enumerate([1, 3, 1, 3, 1, 1, 1, 1, 1, 1, 1]):
        given = levels.update(
            step * 10**8, np.array([7]), np.eye(4)[[level]], np.array([False]), 0.45
        )
        seen.append(int(given[0][0]))
    assert seen == [1, 3, 3, 3, 3, 3, 3, 3, 1, 1, 1]


def test_a_missing_yaw_rate_is_estimated_so_that_parked_cars_stay_still():
    frames = table([Mover("car", 30, y) for y in (-9, 8, 14)], speed_mps=0.0, frames=20)
    turning = EgoState(5.0, 0.2)
    for step, frame in enumerate(frames):
        pose = turning.later_from_earlier(step / 10)
        position_m = frame.agents.position_m @ pose[:3, :3].T + pose[:3, 3]
        agents = replace(frame.agents, position_m=position_m, yaw_rad=np.full(3, -0.02 * step))
        frames[step] = replace(frame, agents=agents, ego=EgoState(5.0))
    assert [a["action"] for a in records(frames)[-1]["agents"]] == ["stopped"] * 3
