"""Nearness in [0, 1] for every cell of a map: from LiDAR, a depth model, or the ground plane."""

import torch
from torch import Tensor
from torch.nn import functional

from drivesal_ros.errors import DrivesalError
from drivesal_ros.runtime.hub import model_folder
from drivesal_ros.saliency.backbone import resize
from drivesal_ros.saliency.bearings import cell_rays
from drivesal_ros.saliency.maps import box_sides, peak_at_one, rescale
from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.camera import Camera
from drivesal_ros.scene.view import View

_FILL_CELLS = (5, 1)
_LOWEST_CAMERA_M = 0.3
_METRIC_MODELS = ("glpn", "zoedepth", "depth_pro")
_MODEL_WIDTH_PX = 1280


def ground_nearness(
    camera: Camera, boxes: Floats, positions_m: Floats, like: Tensor, near_m: float
) -> Tensor:
    """A flat road with agents standing on it, at the size of `like`. The sky is 0."""
    rays = cell_rays(camera, (like.shape[0], like.shape[1]), like.device)
    nearness = -rays[2] * near_m / max(float(camera.position_m[2]), _LOWEST_CAMERA_M)
    if len(boxes):
        rows, columns = box_sides(boxes, like)
        ranges_m = like.new_tensor(positions_m[:, :2] - camera.position_m[:2]).norm(dim=1)
        rows = rows * (near_m / ranges_m.clamp(min=near_m)).nan_to_num()[:, None]
        nearness = torch.maximum(nearness, (rows[:, :, None] * columns[:, None]).amax(0))
    return nearness.clamp(0, 1)


def lidar_nearness(view: View, camera: Camera, elsewhere: Tensor, near_m: float) -> Tensor:
    """Each cell's nearest return, spread into the gaps; `elsewhere` where there is none about."""
    rows, columns = elsewhere.shape
    column = (view.pixels_px[:, 0] * (columns / camera.lens.width_px)).long().clamp(0, columns - 1)
    row = (view.pixels_px[:, 1] * (rows / camera.lens.height_px)).long().clamp(0, rows - 1)
    offsets_m = view.points_m - view.points_m.new_tensor(camera.position_m)
    ranges_m = offsets_m.square().sum(dim=1).sqrt()
    nearness = elsewhere.new_zeros(rows * columns).scatter_reduce(
        0, row * columns + column, near_m / ranges_m.clamp(min=near_m), "amax"
    )
    # The nearer of neighbours wins, since returns also come through windows and round edges.
    nearness = functional.max_pool2d(nearness.view(1, rows, columns), 3, 1, 1)
    # A wide window bridges the gaps between rings; a narrow one overrules it near returns.
    sums = torch.cat([nearness, (nearness > 0).float()])
    for reach in _FILL_CELLS:
        total, share = _blur(_blur(sums, reach), reach)
        elsewhere = elsewhere.lerp(total / share.clamp(min=1e-6), (2 * share).clamp(max=1))
    return elsewhere


def _blur(maps: Tensor, reach: int) -> Tensor:
    for window, margin in (((1, 2 * reach + 1), (0, reach)), ((2 * reach + 1, 1), (reach, 0))):
        maps = functional.avg_pool2d(maps, window, 1, margin, count_include_pad=False)
    return maps


class DepthModel:
    """A transformers depth model, whether it answers in metres or in relative inverse depth."""

    def __init__(self, name: str, device: torch.device) -> None:
        from transformers import AutoImageProcessor, AutoModelForDepthEstimation

        folder = model_folder(name, "saliency.depth.model")
        try:
            self._model = AutoModelForDepthEstimation.from_pretrained(folder).eval().to(device)
            self._processor = AutoImageProcessor.from_pretrained(folder)
        except (ValueError, OSError) as error:
            raise DrivesalError(
                f"{name} is not a depth model. Change saliency.depth.model, or leave it empty."
            ) from error
        config = self._model.config
        self._metric = (
            config.model_type in _METRIC_MODELS
            or getattr(config, "depth_estimation_type", "") == "metric"
        )

    @torch.inference_mode()
    def nearness(self, image_rgb: Tensor, like: Tensor, near_m: float) -> Tensor:
        """At the size of `like`. A relative model's nearest cell gets 1."""
        height_px, width_px = image_rgb.shape[1:]
        if width_px > _MODEL_WIDTH_PX:
            height_px, width_px = max(height_px * _MODEL_WIDTH_PX // width_px, 1), _MODEL_WIDTH_PX
            image_rgb = resize(image_rgb, (height_px, width_px))
        inputs = self._processor(images=image_rgb.cpu(), return_tensors="pt").to(like.device)
        sizes = [(height_px, width_px)]
        padded = {"source_sizes": sizes} if self._model.config.model_type == "zoedepth" else {}
        outputs = self._model(**inputs)
        (answer,) = self._processor.post_process_depth_estimation(
            outputs, target_sizes=sizes, **padded
        )
        depth = rescale(answer["predicted_depth"].float(), like.shape)
        return (
            near_m / depth.clamp(min=near_m) if self._metric else peak_at_one(depth - depth.min())
        )
