"""Scenes like the Rank2Tell supplement's figures, and real drives, from pixels and points."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from caption_check import false_claims_in

from drivesal_ros.benchmark.workloads import recorded
from drivesal_ros.outputs.records import result_record
from drivesal_ros.pipeline import Pipeline
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.frame import Frame
from drivesal_ros.scene.vocabulary import AgentClass, Intention
from drivesal_ros.settings import Settings
from drivesal_ros.settings.files import load_settings
from drivesal_ros.synthetic import scenes
from drivesal_ros.synthetic.sensors import Rig, Sensors

CYLINDER = Path(__file__).parents[1] / "config/cylinder.example.yaml"


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline()


def last_agents(pipeline, frames):
    pipeline.reset()
    records = [result_record(pipeline.process(frame)) for frame in frames]
    assert false_claims_in(records) == []
    return records[-1]["agents"]


def render(scenario):
    sensors = Sensors(scenario, Rig(560, smooth=True))
    frames, truths = zip(*sensors.capture_all(np.arange(0, 1.1, 0.25)), strict=True)
    return frames, truths[-1].agents


def found(agents, truth, track):
    """The agent that stands where this track of the truth does."""
    place_m = truth.position_m[truth.track == track][0]
    agent = min(agents, key=lambda a: np.linalg.norm(a["position"] - place_m))
    assert np.linalg.norm(agent["position"] - place_m) < 2
    return agent


def test_a_crossing_pedestrian_is_high_and_yielded_to_and_a_parked_car_is_not(pipeline):
    frames, truth = render(scenes.pedestrian_ahead())
    agents = last_agents(pipeline, frames)
    walker = found(agents, truth, scenes.SUBJECT)
    assert (walker["rank"], walker["level"], walker["response"]) == (1, "high", "yielding")
    assert found(agents, truth, scenes.PARKED)["level"] in ("low", "none")


@pytest.mark.parametrize(
    ("scene", "claim"), [(scenes.red_light, "showing red"), (scenes.stop_sign, "stop sign")]
)
def test_our_signal_is_high_and_nothing_else_is(pipeline, scene, claim):
    scenario = scene()
    frames, truth = render(scenario)
    agents = last_agents(pipeline, frames)
    ours_m = truth.position_m[np.isin(truth.track, scenario.our_signals)]
    high = [agent for agent in agents if agent["level"] == "high"]
    assert claim in high[0]["caption"]
    assert "has to stop" in high[0]["caption"]
    assert all(np.linalg.norm(a["position"] - ours_m, axis=1).min() < 2 for a in high)
    assert found(agents, truth, scenes.PARKED)["level"] in ("low", "none")


def test_a_pedestrian_on_the_right_crossing_matters_more_when_we_turn_right(pipeline):
    frames, truth = render(scenes.pedestrian_on_the_right(Intention.STRAIGHT))
    straight, turning = (
        found(
            last_agents(pipeline, [replace(frame, intention=intention) for frame in frames]),
            truth,
            scenes.SUBJECT,
        )
        for intention in (Intention.STRAIGHT, Intention.RIGHT)
    )
    assert turning["score"] > straight["score"] + 0.1


@pytest.mark.parametrize(
    ("drive", "params", "first", "claim"),
    [
        ("kitti_junction", None, "cyclist", "moving away"),
        ("kitti_queue", None, "car", "in the ego lane"),
        ("lyft_panorama", CYLINDER, "traffic_light", "showing red"),
    ],
)
def test_the_agent_that_holds_the_ego_car_comes_first(pipeline, data, drive, params, first, claim):
    frames = recorded(data / "drives" / drive / "bag", load_settings(params), 5).frames
    top, *rest = last_agents(pipeline, frames)
    assert (top["class"], top["level"]) == (first, "high")
    assert claim in top["caption"]
    assert not [a for a in rest if a["class"] == "car" and a["level"] == "high"]


def test_without_a_yaw_rate_the_path_follows_the_turn_in_the_images(pipeline, data):
    frames = recorded(data / "drives/kitti_junction/bag", Settings(), 3).frames
    pipeline.reset()
    for frame in frames:
        result = pipeline.process(replace(frame, ego=replace(frame.ego, yaw_rate_radps=np.nan)))
    assert result.path.intention == Intention.LEFT
    assert np.isnan(result.ego.yaw_rate_radps)


def test_measured_steering_comes_before_a_yaw_rate_estimated_from_tracks(pipeline):
    places_m = [[20, 9, 0.8], [30, -9, 0.8]]
    cars = Agents.of(2, track=[1, 2], kind=AgentClass.CAR, position_m=places_m, yaw_rad=0.0)
    image, ego = np.zeros((40, 64, 3), np.uint8), EgoState(5.0, steering_rad=0.3)
    pipeline.reset()
    for stamp_ns in (0, 10**8):
        result = pipeline.process(Frame(stamp_ns, image, None, None, ego, tracks=cars))
    assert result.path.intention == Intention.LEFT


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_gpu_ranks_and_looks_as_the_cpu_does():
    frames, truth = render(scenes.pedestrian_ahead())
    pipelines = (
        Pipeline(Settings(device="cuda")),
        Pipeline(Settings(device="cpu", precision="float32")),
    )
    fast, exact = ([each.process(frame) for frame in frames][-1] for each in pipelines)
    assert np.corrcoef(fast.saliency.ravel(), exact.saliency.ravel())[0, 1] > 0.98
    for track in (scenes.SUBJECT, scenes.PARKED):
        ours, theirs = (found(result_record(r)["agents"], truth, track) for r in (fast, exact))
        assert ours["position"] == pytest.approx(theirs["position"], abs=0.05)
        assert ours["score"] == pytest.approx(theirs["score"], abs=0.02)
        assert ours["level"] == theirs["level"]
