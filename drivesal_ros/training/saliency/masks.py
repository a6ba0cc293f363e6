"""The sources of the object masks that a SAGE target lays over gaze."""

import math
from functools import cached_property
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
import torch

from drivesal_ros.agents.network import DetectionNetwork
from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.track_table import read_track_table
from drivesal_ros.runtime.hub import model_files, model_folder
from drivesal_ros.runtime.segmenter import Segmenter
from drivesal_ros.saliency.backbone import resize
from drivesal_ros.saliency.images import read_image
from drivesal_ros.saliency.maps import paint_boxes
from drivesal_ros.scene.arrays import Bools, Floats, Pixels
from drivesal_ros.settings.agents import DEFAULT_DETECTOR
from drivesal_ros.training.saliency.examples import Example, fit_map, identity_of

# As COCO, Cityscapes and ADE20K spell them.
ROAD_OBJECTS = {
    *("person", "rider", "bicycle", "motorcycle", "motorbike", "minibike"),
    *("car", "van", "bus", "truck"),
    *("traffic light", "stop sign", "fire hydrant", "parking meter", "bench"),
}
_DETECTOR_PIXELS = 480_000
_MIN_SCORE = 0.75
_OUTLINE_PX = 64  # the longer side of a box while it is refined
_MARGIN = 0.25
_CORE = 0.7  # the middle of a box is surely its object
_SMALLEST_OUTLINED_PX = 12


class MaskSource(Protocol):
    """Says which pixels show road objects."""

    def mask(self, example: Example) -> Bools:
        """A mask of the whole image, at any size."""

    def identity(self, example: Example) -> str:
        """Changes when the mask would."""


def mask_source(name: str, device: torch.device) -> MaskSource:
    """`detector`, a track table, a folder of PNG files, or a segmentation model."""
    if name == "detector":
        return DetectorMasks(device)
    if Path(name).suffix == ".csv":
        return TableMasks(Path(name))
    if Path(name).is_dir() and not (Path(name) / "config.json").is_file():
        return FileMasks(Path(name))
    return ModelMasks(name, device)


class FileMasks:
    """`<folder>/<example's name>.png`, in which all but black is an object."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def mask(self, example: Example) -> Bools:
        levels = read_image(self._path(example), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
        return np.asarray(levels.any(axis=2))

    def identity(self, example: Example) -> str:
        return identity_of(self._path(example))

    def _path(self, example: Example) -> Path:
        path = self._folder / f"{example.name}.png"
        if not path.is_file():
            raise DrivesalError(f"The mask {path} is missing. Add it, or choose other --masks.")
        return path


class TableMasks:
    """The whole image boxes of a track table, for the frames of its bag."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._boxes_px = {str(f.stamp_ns): f.agents.box_px for f in read_track_table(path, False)}

    def mask(self, example: Example) -> Bools:
        if example.name not in self._boxes_px:
            raise DrivesalError(f"{self._path} has no frame at {example.name}. Use the bag's own.")
        like = torch.empty(example.image().shape[:2])
        boxes = self._boxes_px[example.name] / np.tile(like.shape[::-1], 2)
        return paint_boxes(boxes[np.isfinite(boxes).all(axis=1)], like).numpy() > 0.5

    def identity(self, example: Example) -> str:
        return identity_of(self._path)


class ModelMasks:
    """Any semantic, instance or panoptic model that transformers can run."""

    def __init__(self, name: str, device: torch.device) -> None:
        self._identity = identity_of(*model_files(model_folder(name, "--masks")))
        self._segmenter = Segmenter(name, "--masks", [ROAD_OBJECTS], device)

    def mask(self, example: Example) -> Bools:
        return self._segmenter(torch.from_numpy(example.image()).permute(2, 0, 1))[0].numpy()

    def identity(self, example: Example) -> str:
        return self._identity


class DetectorMasks:
    """The default detector's boxes, each cut down to its object's outline."""

    def __init__(self, device: torch.device) -> None:
        self._device = device

    def mask(self, example: Example) -> Bools:
        image_rgb = example.image()
        return outline_boxes(image_rgb, self._boxes_px(image_rgb))

    def identity(self, example: Example) -> str:
        return DEFAULT_DETECTOR

    def _boxes_px(self, image_rgb: Pixels) -> Floats:
        height_px, width_px = image_rgb.shape[:2]
        scale = math.sqrt(_DETECTOR_PIXELS / (height_px * width_px))
        size_px = [32 * math.ceil(side * scale / 32) for side in (height_px, width_px)]
        tile = resize(torch.from_numpy(image_rgb).permute(2, 0, 1).to(self._device), size_px)
        scores, boxes = self._network(tile[None].float())
        found = boxes[0, scores[0].sum(dim=1) >= _MIN_SCORE].cpu().numpy()
        return found[~is_own_bonnet(found)] * np.tile([width_px, height_px], 2)

    @cached_property
    def _network(self) -> DetectionNetwork:
        return DetectionNetwork(DEFAULT_DETECTOR, self._device, "fast")


def is_own_bonnet(boxes: Floats) -> Bools:
    """Detectors take it for a car: a low box, in fractions of the image, across the bottom."""
    left, top, right, bottom = boxes.T
    return (bottom > 0.95) & (top > 0.6) & (left < 0.4) & (right > 0.6)


def outline_boxes(image_rgb: Pixels, boxes_px: Floats) -> Bools:
    """Within each box, what GrabCut tells from the colours round it."""
    mask = np.zeros(image_rgb.shape[:2], bool)
    limits_px = np.tile(mask.shape[::-1], 2)
    for box_px in boxes_px.clip(0, limits_px).round().astype(int):
        left, top, right, bottom = box_px
        size_px = box_px[2:] - box_px[:2]
        if size_px.min() < _SMALLEST_OUTLINED_PX:
            mask[top:bottom, left:right] = True
            continue
        around_px = (box_px + _MARGIN * np.append(-size_px, size_px)).clip(0, limits_px).astype(int)
        window = np.s_[around_px[1] : around_px[3], around_px[0] : around_px[2]]
        mask[window] |= _cut_out(image_rgb[window], box_px - np.tile(around_px[:2], 2))
    return mask


def _cut_out(window_rgb: Pixels, box_px: np.ndarray) -> Bools:
    height_px, width_px = window_rgb.shape[:2]
    scale = min(_OUTLINE_PX / (box_px[2:] - box_px[:2]).max(), 1.0)
    size = (max(round(width_px * scale), 4), max(round(height_px * scale), 4))
    small = cv2.resize(window_rgb, size, interpolation=cv2.INTER_AREA)
    # -1 to 1 across the box.
    x = np.interp(np.arange(size[0]) + 0.5, (0, size[0]), (0, width_px))
    y = np.interp(np.arange(size[1]) + 0.5, (0, size[1]), (0, height_px))[:, None]
    x, y = (
        (2 * at - box_px[i] - box_px[i + 2]) / (box_px[i + 2] - box_px[i])
        for i, at in enumerate((x, y))
    )
    labels = np.select(
        [np.hypot(x, y) < _CORE, x**4 + y**4 < 1, np.maximum(abs(x), abs(y)) < 1],
        [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD],
        cv2.GC_BGD,
    ).astype(np.uint8)
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(small, labels, (0, 0, 0, 0), *models, 2, cv2.GC_INIT_WITH_MASK)
    inside = np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD)).astype(np.float32)
    return fit_map(inside, (height_px, width_px)) > 0.5
