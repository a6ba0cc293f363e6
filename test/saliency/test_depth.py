import numpy as np
import pytest
import torch
from saliency_samples import HEIGHT, WIDTH, spot

from drivesal_ros.errors import DrivesalError
from drivesal_ros.saliency.depth import DepthModel, ground_nearness, lidar_nearness
from drivesal_ros.saliency.maps import peak_at_one, rescale
from drivesal_ros.saliency.stage import SaliencyStage
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.camera import Camera
from drivesal_ros.scene.frame import Cloud, Frame
from drivesal_ros.scene.lenses import Pinhole
from drivesal_ros.scene.path import predict_path
from drivesal_ros.scene.transforms import BASE_FROM_OPTICAL
from drivesal_ros.scene.view import upload
from drivesal_ros.settings.files import settings_from

CPU = torch.device("cpu")
POSE = BASE_FROM_OPTICAL.copy()
POSE[2, 3] = 1.5
CAMERA = Camera(Pinhole(WIDTH, HEIGHT, 100, 100, 32, 24), POSE)
BLANK = torch.zeros(HEIGHT, WIDTH)


def wall(distance_m, side):
    """Returns in rings three rows apart, on one half of the image, up to row 12."""
    y, z = np.meshgrid(side * np.arange(0.01, 0.32, 0.01), np.arange(-0.23, 0.12, 0.03))
    return distance_m * np.column_stack([np.ones(y.size), y.ravel(), z.ravel()]) + POSE[:3, 3]


WALLS = Cloud(0, np.vstack([wall(12, 1), wall(30, -1)]).astype(np.float32), np.eye(4))


def test_the_ground_plane_gives_the_road_and_whoever_stands_on_it():
    box, position_m = np.array([[0, 0.25, 0.25, 0.75]]), np.array([[8.0, 0, 1]])
    nearness = ground_nearness(CAMERA, box, position_m, BLANK, 6)
    assert nearness[39, 32] == pytest.approx(6 / np.hypot(10, 1.5), abs=0.01)
    assert nearness[15, 8] == pytest.approx(6 / 8)
    assert nearness[:24, 16:].max() < 1e-6


def test_lidar_gives_a_dense_map_and_leaves_the_sky():
    view = upload(Frame(0, spot(0, 0), CAMERA, WALLS), CPU)
    nearness = lidar_nearness(view, CAMERA, BLANK, 6)
    assert nearness[18:44, 8:26].numpy() == pytest.approx(6 / 12, abs=0.03)
    assert nearness[18:44, 38:56].numpy() == pytest.approx(6 / 30, abs=0.02)
    assert nearness[0].max() < 0.02


def depth_model(folder, kind):
    """A tiny Depth Anything with random weights: enough to check how its answer is used."""
    import transformers as t

    torch.manual_seed(0)
    trunk = t.Dinov2Config(
        hidden_size=8,
        num_hidden_layers=2,
        num_attention_heads=1,
        out_indices=[1, 2],
        reshape_hidden_states=False,
    )
    config = t.DepthAnythingConfig(
        backbone_config=trunk,
        reassemble_hidden_size=8,
        reassemble_factors=[2, 1],
        neck_hidden_sizes=[8, 8],
        fusion_hidden_size=8,
        initializer_range=0.2,
        depth_estimation_type=kind,
        max_depth=24,
    )
    model = t.DepthAnythingForDepthEstimation(config)
    if kind == "metric":
        torch.nn.init.zeros_(model.head.conv3.weight)  # so all is at half of max_depth
    else:
        torch.nn.init.constant_(model.head.conv3.weight, 1.0)
    model.save_pretrained(folder)
    t.DPTImageProcessor(size={"height": 56, "width": 56}).save_pretrained(folder)
    return str(folder)


def test_a_metric_model_is_read_in_metres(tmp_path):
    model = DepthModel(depth_model(tmp_path, "metric"), CPU)
    image = torch.from_numpy(spot(20, 20)).permute(2, 0, 1)
    assert model.nearness(image, BLANK, 6).numpy() == pytest.approx(6 / 12, abs=1e-4)


def test_a_depth_model_stands_in_only_for_missing_lidar(tmp_path):
    name = depth_model(tmp_path, "relative")

    def saliency(cloud, **depth):
        settings = settings_from({f"saliency.depth.{key}": value for key, value in depth.items()})
        frame = Frame(0, spot(20, 20), CAMERA, cloud)
        path = predict_path(frame.ego, None, settings.vehicle)
        stage = SaliencyStage(settings, CPU)
        return stage.update(frame, upload(frame, CPU), Agents.of(0), path, settings)[0]

    assert np.array_equal(saliency(WALLS, model=name), saliency(WALLS))
    image = torch.from_numpy(spot(20, 20)).permute(2, 0, 1)
    nearness = DepthModel(name, CPU).nearness(image, BLANK, 6)
    assert (nearness.min(), nearness.max()) == (0, 1)
    plain = torch.tensor(saliency(None, enabled=False)).float()
    expected = 255 * peak_at_one(plain * (1 + rescale(nearness, plain.shape))).numpy()
    assert (
        np.abs(saliency(None, model=name) - expected).mean()
        < 0.3 * np.abs(plain.numpy() - expected).mean() + 1
    )


def test_another_kind_of_model_is_refused():
    with pytest.raises(DrivesalError, match="not a depth model"):
        DepthModel("facebook/dinov2-small", CPU)
