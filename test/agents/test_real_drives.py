"""The default detector, on a few seconds of real drives."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch
from box_scenes import Finder

from drivesal_ros.agents import boxes, looks
from drivesal_ros.agents.detector import Detector
from drivesal_ros.agents.turning import TurnMeter
from drivesal_ros.benchmark.workloads import recorded
from drivesal_ros.inputs.track_table import read_track_table
from drivesal_ros.replay.agent_metrics import agent_metrics
from drivesal_ros.scene.vocabulary import AgentClass, Answer, Light
from drivesal_ros.settings import Settings
from drivesal_ros.settings.files import load_settings

CYLINDER = Path(__file__).parents[2] / "config" / "cylinder.example.yaml"


def tensor(image):
    return torch.from_numpy(image).permute(2, 0, 1)


@pytest.fixture(scope="module")
def detector():
    return Detector(Settings(), torch.device("cpu"))


@pytest.fixture(scope="module")
def junction(data, detector):
    frames = recorded(data / "drives/kitti_junction/bag", Settings(), 10).frames
    return [(frame, detector(tensor(frame.image_rgb))) for frame in frames]


def test_a_cyclist_and_a_van_are_tracked_into_a_turn(data, junction):
    finder, truth = Finder(), read_track_table(data / "drives/kitti_junction/truth.csv")
    results = [finder(*inputs) for inputs in junction]
    ranked = [SimpleNamespace(agents=agents, level=np.zeros(len(agents))) for agents in results]
    figures = agent_metrics(zip(truth, ranked, strict=False))
    assert figures["recall"] >= 0.9 and figures["id_switches"] == 0
    assert figures["centre_error_m"] <= 0.35 and figures["velocity_error_mps"] <= 0.5
    assert results[-1].is_a(AgentClass.CYCLIST).sum() == 1


def test_the_yaw_rate_is_read_from_the_images(junction):
    meter = TurnMeter()
    rates = [meter.update(tensor(frame.image_rgb), frame.camera, 0.103) for frame, _ in junction]
    recorded_rates = [frame.ego.yaw_rate_radps for frame, _ in junction]
    np.testing.assert_allclose(rates[1:], recorded_rates[1:], atol=0.04)


def test_a_black_frame_has_no_agents(junction, detector):
    finder, results = Finder(obstacles=False), []
    found = detector(tensor(0 * junction[0][0].image_rgb))
    for frame, _ in junction[:3]:
        results.append(finder(replace(frame, image_rgb=0 * frame.image_rgb), found))
    assert not any(map(len, results))


def test_the_panoramas_overexposed_light_is_red_then_green_and_the_bonnet_no_agent(data, detector):
    finder, ours = Finder(), []
    for frame in recorded(data / "drives/lyft_panorama/bag", load_settings(CYLINDER), 37).frames[
        24::4
    ]:
        agents = finder(frame, detector(tensor(frame.image_rgb)))
        ahead = agents[np.abs(agents.position_m[:, 1]) < 0.15 * agents.position_m[:, 0]]
        assert ahead.position_m[:, 0].min() > 20
        ours += [
            (one.light[0], one.facing[0]) for one in [ahead[ahead.is_a(AgentClass.TRAFFIC_LIGHT)]]
        ]
    assert ours[0] == (Light.RED, Answer.YES) and ours[-1] == (Light.GREEN, Answer.YES)


@pytest.mark.parametrize(("name", "shown"), [("54", Light.RED), ("26", Light.GREEN)])
def test_lights_are_read_at_night(data, detector, name, shown):
    image = tensor(
        cv2.cvtColor(cv2.imread(str(data / f"road_images/{name}.jpg")), cv2.COLOR_BGR2RGB)
    )
    found = detector(image)
    found = found[found.is_a(AgentClass.TRAFFIC_LIGHT) & (found.confidence > 0.9)]
    ahead = np.zeros(len(found))
    assert set(looks.read(image, found.kind, found.box_px, ahead, ahead)["light"]) - {0} == {shown}


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_gpu_finds_what_the_cpu_finds(junction):
    exact = Detector(Settings(precision="float32"), torch.device("cpu"))
    graphed, on_cpu, on_gpu = Detector(Settings(), torch.device("cuda")), Finder(), Finder("cuda")
    for frame, _ in junction[:4]:
        expected, found = exact(tensor(frame.image_rgb)), graphed(tensor(frame.image_rgb).cuda())
        sure = expected[expected.confidence > 0.98]
        assert boxes.overlaps(sure.box_px, found.box_px).max(axis=1).min() > 0.85
        ours, theirs = on_gpu(frame, sure), on_cpu(frame, sure)
        np.testing.assert_allclose(ours.position_m, theirs.position_m, atol=0.05)
        assert (ours.kind == theirs.kind).all() and (ours.light == theirs.light).all()
