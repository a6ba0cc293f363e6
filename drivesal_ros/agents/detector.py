"""From an image to one box for each agent."""

import numpy as np
import torch
from torch import Tensor

from drivesal_ros.agents import boxes
from drivesal_ros.agents.network import DetectionNetwork, Thing
from drivesal_ros.agents.tiles import Tiling
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.arrays import Floats, Ints
from drivesal_ros.scene.vocabulary import AgentClass
from drivesal_ros.settings import Settings

# Things that are mistaken for each other, indexed by Thing, and so by AgentClass.
FAMILY = np.array([0, 1, 1, 1, 2, 2, 2, 3, 4, 5, 5])
_MEMBERS = np.eye(FAMILY.max() + 1)[FAMILY]
_LEAST_SCORE = 0.3
_DUPLICATE_OVERLAP = 0.65


class Detector:
    """Finds agents in images of any size."""

    def __init__(self, settings: Settings, device: torch.device) -> None:
        self._network = DetectionNetwork(settings.agents.detector, device, settings.precision)
        self._megapixels = settings.agents.detector_megapixels

    def __call__(self, image_rgb: Tensor) -> Agents:
        """Class, confidence and box, most confident first, for a uint8 image (3, H, W)."""
        height_px, width_px = image_rgb.shape[1:]
        tiling = Tiling.plan(width_px, height_px, self._megapixels, self._network.fixed_size_px)
        found = torch.cat(self._network(tiling.cut(image_rgb)), dim=-1).cpu().numpy()
        return read_detections(tiling, found[..., :-4], found[..., -4:])


def read_detections(tiling: Tiling, scores: Floats, unit_boxes: Floats) -> Agents:
    """Agents from the network's scores (tiles, Q, Thing) and boxes (tiles, Q, 4)."""
    tile, query = np.nonzero((scores @ _MEMBERS).max(axis=-1) > _LEAST_SCORE)
    scores, unit_boxes = scores[tile, query].astype(float), unit_boxes[tile, query].astype(float)
    family = (scores @ _MEMBERS).argmax(axis=1)
    scores = scores * (family[:, None] == FAMILY)
    apart = unit_boxes + 2 * tile[:, None]
    kept = _distinct(family, scores.sum(axis=1), apart)
    scores, box_px = tiling.join(tile[kept], family[kept], scores[kept], unit_boxes[kept])
    thing, confidence = scores.argmax(axis=1), scores.sum(axis=1).clip(0, 1)
    kept = _distinct(FAMILY[thing], confidence, box_px)
    kept = kept[(boxes.extents(box_px[kept]) >= 2).all(axis=1)]
    return _mount_riders(thing[kept], confidence[kept], box_px[kept])


def _distinct(family: Ints, confidence: Floats, box: Floats) -> Ints:
    """The rows that repeat no more confident row, most confident first."""
    order = np.argsort(-confidence, kind="stable")
    family, box = family[order], box[order]
    repeats = np.triu(boxes.overlaps(box, box) > _DUPLICATE_OVERLAP, 1) & (
        family[:, None] == family
    )
    kept = np.ones(len(order), bool)
    for row in np.flatnonzero(repeats.any(axis=1)):
        kept &= ~(repeats[row] & kept[row])
    return order[kept]


def _mount_riders(thing: Ints, confidence: Floats, box_px: Floats) -> Agents:
    """A person astride a two-wheeler becomes one agent; two-wheelers alone are left out."""
    people, bikes = np.flatnonzero(thing == Thing.PERSON), np.flatnonzero(thing >= Thing.MOTORCYCLE)
    person, bike = box_px[people].T[:, :, None], box_px[bikes].T[:, None]
    height_px = person[3] - person[1]
    aside = np.abs(person[0] + person[2] - bike[0] - bike[2]) / 2
    aside /= np.maximum(bike[2] - bike[0], person[2] - person[0])
    handlebar, wheels = (bike[1] - person[1]) / height_px, (bike[3] - person[3]) / height_px
    astride = (aside < 0.35) & (handlebar > 0.1) & (handlebar < 0.9)
    astride &= (wheels > -0.06) & (wheels < 0.9) & (bike[2] - bike[0] < 2 * height_px)
    fit = astride * (1 - aside) * confidence[people, None] * confidence[bikes]
    while fit.size and fit.max() > 0:
        row, column = np.unravel_index(fit.argmax(), fit.shape)
        fit[row], fit[:, column] = 0, 0
        rider, mount = people[row], bikes[column]
        pedalled = thing[mount] == Thing.BICYCLE
        thing[rider] = AgentClass.CYCLIST if pedalled else AgentClass.MOTORCYCLIST
        box_px[rider] = boxes.union(box_px[rider], box_px[mount])
    found = Agents.of(len(thing), kind=thing, confidence=confidence, box_px=box_px)
    return found[thing < Thing.MOTORCYCLE]
