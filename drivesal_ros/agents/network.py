"""A transformers detection model, reduced to scores for the things that we know by name."""

import json
import re
from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from drivesal_ros.errors import DrivesalError
from drivesal_ros.runtime.accelerate import accelerate, fingerprint
from drivesal_ros.runtime.hub import model_files, model_folder
from drivesal_ros.settings.agents import DEFAULT_DETECTOR


class Thing(IntEnum):
    """What a detector can see. The first nine are `AgentClass`; the last two have no rider."""

    OTHER = 0
    CAR = 1
    TRUCK = 2
    BUS = 3
    MOTORCYCLIST = 4
    CYCLIST = 5
    PERSON = 6
    TRAFFIC_LIGHT = 7
    STOP_SIGN = 8
    MOTORCYCLE = 9
    BICYCLE = 10


_NAMES = {
    Thing.OTHER: "dog horse sheep cow bear deer animal train tram",
    Thing.CAR: "car van suv taxi vehicle automobile",
    Thing.TRUCK: "truck lorry trailer pickuptruck constructionvehicle",
    Thing.BUS: "bus schoolbus",
    Thing.MOTORCYCLIST: "motorcyclist",
    Thing.CYCLIST: "cyclist bicyclist",
    Thing.PERSON: "person people pedestrian personsitting rider",
    Thing.TRAFFIC_LIGHT: "trafficlight trafficsignal",
    Thing.STOP_SIGN: "stopsign",
    Thing.MOTORCYCLE: "motorcycle motorbike motor moped",
    Thing.BICYCLE: "bicycle bike",
}


def thing_named(label: str) -> Thing | None:
    """The thing that a model's label means, whatever its case and separators."""
    word = re.sub("[^a-z]", "", label.lower())
    return next((thing for thing, names in _NAMES.items() if word in names.split()), None)


class DetectionNetwork:
    """From tiles (N, 3, H, W) in 0..255 to scores (N, Q, Thing) and boxes (N, Q, 4) in 0..1."""

    def __init__(self, name: str, device: torch.device, precision: str) -> None:
        self._name, self._folder = name, model_folder(name, "agents.detector")
        config, self._processor = self._json("config.json"), self._json("preprocessor_config.json")
        size = self._processor.get("size")
        fixed = isinstance(size, dict) and size.get("height")
        self.fixed_size_px = (size["width"], size["height"]) if fixed else None  # type: ignore[index]
        self._labels = {int(index): label for index, label in config.get("id2label", {}).items()}
        if all(thing_named(label) is None for label in self._labels.values()):
            raise DrivesalError(
                f"The detector {name} has no label such as car or person. "
                "Set agents.detector to a model of road scenes."
            )
        self._on_cpu = device.type == "cpu"
        self._run = accelerate(
            self._build,
            "detector",
            fingerprint(Path(__file__), *model_files(self._folder)),
            device,
            precision,
            any_size=config.get("model_type") == "detr",
            # Only the default model's accuracy in 8 bits has been measured.
            int8_samples=dead_leaves if name == DEFAULT_DETECTOR else None,
        )

    def __call__(self, tiles: Tensor) -> tuple[Tensor, Tensor]:
        # On a CPU, a batch only overflows the cache.
        outputs = [self._run(batch) for batch in tiles.split(1 if self._on_cpu else len(tiles))]
        scores, boxes = (torch.cat(parts) for parts in zip(*outputs, strict=True))
        return scores, boxes

    def _json(self, file: str) -> dict[str, Any]:
        try:
            return json.loads((self._folder / file).read_bytes())
        except (OSError, ValueError) as error:
            raise DrivesalError(
                f"The detector {self._name} has no readable {file}. "
                "Save the model and its image processor with save_pretrained."
            ) from error

    def _build(self) -> nn.Module:
        import transformers
        from safetensors import SafetensorError

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        safely = {"local_files_only": True, "trust_remote_code": False}
        try:
            model, report = transformers.AutoModelForObjectDetection.from_pretrained(
                self._folder,
                use_safetensors=True,
                dtype=torch.float32,
                attn_implementation="eager" if self._on_cpu else None,
                output_loading_info=True,
                **safely,
            )
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise DrivesalError(
                f"Cannot load the detector {self._name}: {str(error).splitlines()[0]}"
            ) from error
        if report["missing_keys"]:
            raise DrivesalError(
                f"The weights of the detector {self._name} lack {min(report['missing_keys'])}. "
                "Set agents.detector to a trained detection model."
            )
        return _Scorer(model, self._labels, self._processor)


class _Scorer(nn.Module):
    def __init__(self, model: nn.Module, labels: dict[int, str], processor: dict[str, Any]) -> None:
        super().__init__()
        self.model = model
        normalise = processor.get("do_normalize", True)
        mean = processor.get("image_mean", [0.485, 0.456, 0.406]) if normalise else [0.0] * 3
        std = processor.get("image_std", [0.229, 0.224, 0.225]) if normalise else [1.0] * 3
        self.register_buffer("mean", 255 * torch.tensor(mean)[:, None, None])
        self.register_buffer("std", 255 * torch.tensor(std)[:, None, None])
        meanings = torch.zeros(max(labels) + 1, len(Thing))
        for index, label in labels.items():
            if (thing := thing_named(label)) is not None:
                meanings[index, thing] = 1
        self.register_buffer("meanings", meanings)

    def forward(self: Any, tiles: Tensor) -> tuple[Tensor, Tensor]:
        output = self.model(pixel_values=(tiles - self.mean) / self.std)
        # An extra logit is "no object", which marks a model trained with softmax.
        exclusive = output.logits.shape[-1] > len(self.meanings)
        scores = output.logits.softmax(-1)[..., :-1] if exclusive else output.logits.sigmoid()
        centre, size = output.pred_boxes[..., :2], output.pred_boxes[..., 2:]
        return scores @ self.meanings, torch.cat([centre - size / 2, centre + size / 2], -1)


def dead_leaves() -> Iterator[Tensor]:
    """Pictures of overlapping shapes, with edges and contrasts like those of photographs."""
    random = np.random.RandomState(0)
    height, width = 256, 384
    for saturation in (0.1, 0.3, 0.1, 0.6):
        picture = np.zeros((height, width, 3), np.uint8)
        for radius in np.sort(2 / np.sqrt(random.uniform(1e-4, 1, 3000)))[::-1] * 1.5:
            shade = random.uniform(-30, 285) + saturation * random.normal(0, 80, 3)
            centre = random.uniform(0, [width, height])
            corners = centre + random.normal(0, radius, (4, 2))
            cv2.fillConvexPoly(picture, corners.astype(np.int32), shade.tolist(), cv2.LINE_AA)
        yield (
            torch.from_numpy(cv2.GaussianBlur(picture, (3, 3), 0.6)).permute(2, 0, 1)[None].float()
        )
