from dataclasses import replace

import numpy as np
import pytest
import torch

from drivesal_ros.saliency.intent import emphasise, load_crossing_model
from drivesal_ros.saliency.stage import SaliencyStage
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.path import predict_path
from drivesal_ros.scene.view import upload
from drivesal_ros.scene.vocabulary import AgentClass, Intention
from drivesal_ros.settings.files import settings_from
from drivesal_ros.settings.vehicle import VehicleSettings
from drivesal_ros.synthetic.scenes import SUBJECT, pedestrian_ahead
from drivesal_ros.synthetic.sensors import Rig, Sensors

CPU = torch.device("cpu")
NOBODY = Agents.of(0)
GAZE = {"saliency.layer": "gaze"}
NETWORK_ALONE = {
    "saliency.agent_level": 0,
    "saliency.depth.enabled": False,
    "saliency.intent.enabled": False,
}


@pytest.fixture(scope="module")
def run():
    """The map of a frame. With `after`, it follows the one before in one drive."""
    stages = {x: SaliencyStage(settings_from({"saliency.layer": x}), CPU) for x in ("sage", "gaze")}

    def update(frame, agents, changes=None, after=False):
        settings = settings_from(changes or {})
        stage = stages[settings.saliency.layer]
        if not after:
            stage.reset()
        path = predict_path(frame.ego, frame.intention, settings.vehicle)
        return stage.update(frame, upload(frame, CPU), agents, path, settings)[0]

    return update


def capture(speed_kmh):
    frame, truth = Sensors(pedestrian_ahead(speed_kmh), Rig(256)).capture(1.5)
    return frame, truth.agents


@pytest.fixture(scope="module")
def slow():
    return capture(10)


def box_of(agents):
    left, top, right, bottom = agents.box_px[agents.track == SUBJECT][0]
    return np.s_[int(top) : int(bottom) + 1, int(left) : int(right) + 1]


def mean_column(saliency):
    weights = (saliency / 255.0) ** 2
    return weights.sum(0) @ np.arange(saliency.shape[1]) / weights.sum()


def test_a_crossing_pedestrian_is_the_peak_at_10_kmh(run, slow):
    saliency, without = run(*slow), run(*slow, {"saliency.intent.enabled": False})
    box = box_of(slow[1])
    assert saliency[box].max() == 255
    saliency[box] = without[box] = 0
    assert saliency.mean() < 0.6 * without.mean()


def test_intent_does_nothing_at_50_kmh(run):
    fast = capture(50)
    assert np.array_equal(run(*fast), run(*fast, {"saliency.intent.enabled": False}))


@pytest.mark.parametrize("speed_mps", [np.nan, 50 / 3.6, -50 / 3.6])
def test_the_gate_is_shut_at_a_high_or_unknown_speed(run, slow, speed_mps):
    scene = replace(slow[0], ego=EgoState(speed_mps)), slow[1]
    assert np.array_equal(run(*scene), run(*scene, {"saliency.intent.enabled": False}))


def test_only_pedestrians_who_head_for_our_lane_are_crossing():
    cases = [
        ((12, -4), (0, 1.4)),
        ((12, 4), (0, -1.4)),
        ((12, -4), (0, -1.4)),
        ((12, -4), (1.4, 0)),
        ((12, -6), (0, 0)),
        ((12, -4), (np.nan, np.nan)),
        ((12, -4), (0, 1.4)),
    ]
    agents = Agents.of(
        len(cases),
        kind=[AgentClass.PEDESTRIAN] * 6 + [AgentClass.CAR],
        position_m=[(*position, 0.9) for position, _ in cases],
        velocity_mps=[velocity for _, velocity in cases],
    )
    path = predict_path(EgoState(3.0, 0.0), None, VehicleSettings())
    probabilities = load_crossing_model().probabilities(agents, path)
    assert probabilities[0] == pytest.approx(probabilities[1])
    assert probabilities[0] > 0.7
    assert probabilities[2:5].max() < 0.3
    assert np.isnan(probabilities[5:]).all()


def test_the_factor_multiplies_inside_and_divides_outside():
    assert emphasise(torch.ones(2), torch.tensor([1.0, 0.0]), 2).tolist() == [2, 0.5]


def test_with_every_stage_off_agents_and_lidar_change_nothing(run, slow):
    alone = run(*slow, NETWORK_ALONE)
    assert np.array_equal(alone, run(replace(slow[0], cloud=None), NOBODY, NETWORK_ALONE))
    for kept_on in NETWORK_ALONE:
        others_off = {name: off for name, off in NETWORK_ALONE.items() if name != kept_on}
        assert not np.array_equal(run(*slow, others_off), alone)


@pytest.mark.parametrize(("speed_mps", "shift_px"), [(3, 15), (12, 4)])
def test_an_intention_shifts_the_map_towards_the_turn(run, slow, speed_mps, shift_px):
    frame = replace(slow[0], ego=EgoState(speed_mps, 0.0))
    left, straight, right = (
        mean_column(run(replace(frame, intention=intention), NOBODY, GAZE))
        for intention in (Intention.LEFT, Intention.STRAIGHT, Intention.RIGHT)
    )
    assert left + shift_px < straight < right - shift_px


def test_the_prior_follows_the_calibration(run, slow):
    frame = replace(slow[0], cloud=None)
    camera, yaw_rad = frame.camera, 0.5
    turn = np.eye(4)
    turn[:2, :2] = [[np.cos(yaw_rad), -np.sin(yaw_rad)], [np.sin(yaw_rad), np.cos(yaw_rad)]]
    facing_left = replace(camera, base_from_optical=turn @ camera.base_from_optical)
    turned = run(replace(frame, camera=facing_left), NOBODY, GAZE)
    assert mean_column(turned) > mean_column(run(frame, NOBODY, GAZE)) + 15


def test_noise_is_evened_out_but_a_new_agent_is_not_delayed(run, slow):
    frame, agents = slow
    random, box = np.random.default_rng(0), box_of(agents)
    empty = frame.image_rgb.copy()
    empty[box] = np.roll(empty, -2 * (box[1].stop - box[1].start), axis=1)[box]

    def drive(steadiness_s):
        maps = []
        for index, image in enumerate(images):
            now = replace(frame, stamp_ns=index * 10**8, image_rgb=image)
            changes = NETWORK_ALONE | {"saliency.steadiness_s": steadiness_s}
            maps.append(run(now, NOBODY, changes, after=index > 0).astype(float))
        return np.abs(np.diff(maps[:-1], axis=0)).mean(), maps[-2][box].mean(), maps[-1][box].mean()

    images = [random.normal(empty, 4).clip(0, 255).astype(np.uint8) for _ in range(3)]
    images.append(frame.image_rgb)
    (raw_flicker, before, at_once), (flicker, _, steadied) = drive(0), drive(0.2)
    assert flicker < 0.7 * raw_flicker
    assert at_once > before + 20
    assert steadied - before > 0.75 * (at_once - before)


def test_the_map_keeps_the_aspect_and_the_width_limit(run, slow):
    assert run(*slow).shape == slow[0].image_rgb.shape[:2] == (160, 768)
    assert run(*slow, {"saliency.max_width_px": 96}).shape == (20, 96)


def test_an_uncalibrated_black_image_still_gives_a_map(run, slow):
    frame = replace(slow[0], image_rgb=0 * slow[0].image_rgb, camera=None, ego=EgoState())
    saliency = run(frame, NOBODY)
    assert saliency.max() == 255
    assert mean_column(saliency) == pytest.approx(384, abs=100)


def test_the_network_can_rest_on_every_second_frame(run):
    frame, _ = capture(10)
    flipped = replace(frame, image_rgb=frame.image_rgb[:, ::-1].copy())
    changes = GAZE | {"saliency.network_every": 2, "saliency.steadiness_s": 0}
    first = run(frame, NOBODY, changes)
    second, third = (run(flipped, NOBODY, changes, after=True) for _ in range(2))
    assert np.array_equal(second, first)
    assert np.array_equal(third, run(flipped, NOBODY, GAZE))
