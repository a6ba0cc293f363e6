"""A weight file as a running network: the default one or one of the paper's."""

from collections import deque
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from drivesal_ros.errors import DrivesalError
from drivesal_ros.saliency.backbone import Backbone, normalise, resize
from drivesal_ros.saliency.bearings import assumed_camera, bearings_rad, cell_rays
from drivesal_ros.saliency.head import GAZE_CELLS, Head
from drivesal_ros.saliency.maps import peak_at_one
from drivesal_ros.saliency.papers import NETWORKS, PaperNetwork
from drivesal_ros.scene.camera import Camera
from drivesal_ros.settings import Settings
from drivesal_ros.weights import SHIPPED, load_weights, save_weights

DEFAULT = "default"
SHIPPED_WEIGHTS = SHIPPED / "saliency.safetensors"


def save_network(path: Path, model: nn.Module, architecture: str, **config: Any) -> None:
    """Write a file for `saliency.weights`; `config` is what `load_network` builds from."""
    save_weights(path, "saliency", {"architecture": architecture, **config}, model.state_dict())


def load_network(path: Path) -> Head | PaperNetwork:
    """The network that the file names."""

    def build(config: dict[str, Any]) -> Any:
        architecture = config.pop("architecture")
        return (Head if architecture == DEFAULT else NETWORKS[architecture])(**config)

    return load_weights(path, "saliency", build)


class SaliencyNetwork:
    """The network's own answer for each image of a drive, before any stage."""

    def __init__(
        self, settings: Settings, device: torch.device, model: Head | PaperNetwork | None = None
    ) -> None:
        path = Path(settings.saliency.weights or SHIPPED_WEIGHTS).expanduser()
        self.model = (model or load_network(path)).to(device)
        self._layer, self._device = settings.saliency.layer, device
        self._half = device.type == "cuda" and settings.precision == "fast"
        self._codes: deque[Tensor] = deque()
        if isinstance(self.model, Head):
            self._backbone = Backbone(device, settings.precision, settings.saliency.backbone)
        elif self._layer == "gaze" and self.model.target != "gaze":
            raise DrivesalError(f"{path} learned SAGE maps and has no gaze layer. Use layer sage.")
        else:
            self._codes = deque(maxlen=self.model.recipe.frames)

    def reset(self) -> None:
        """Forget earlier frames."""
        self._codes.clear()

    @torch.inference_mode()
    def __call__(
        self, image_rgb: Tensor, camera: Camera | None = None, travel_rad: float = 0.0
    ) -> tuple[Tensor, Tensor | None]:
        """A map (h, w) of uint8 pixels (3, H, W) with its peak at 1, and the shared features."""
        if isinstance(self.model, PaperNetwork):
            image = normalise(resize(image_rgb.to(self._device), self.model.size_px))[None]
            with torch.autocast(self._device.type, enabled=self._half):
                self._codes.append(self.model.encode(image))
                codes = self.model.pad(torch.stack(list(self._codes), dim=1))
                return peak_at_one(self.model.decode(codes, image)[0].float()), None
        features = self._backbone(image_rgb)
        size = (GAZE_CELLS * features.shape[1], GAZE_CELLS * features.shape[2])
        rays = cell_rays(camera or assumed_camera(*image_rgb.shape[1:]), size, self._device)
        gaze, sage = self.model(features[None], bearings_rad(rays, travel_rad)[None])
        return (gaze if self._layer == "gaze" else sage)[0], features
