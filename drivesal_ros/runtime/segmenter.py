"""Masks from any semantic, instance or panoptic model that transformers can run."""

import re
from collections.abc import Sequence, Set

import numpy as np
import torch
from torch import Tensor

from drivesal_ros.errors import DrivesalError
from drivesal_ros.runtime.hub import model_folder


class Segmenter:
    """Gives one mask for each group of labels. Labels are matched by name."""

    def __init__(
        self, name: str, setting_name: str, groups: Sequence[Set[str]], device: torch.device
    ) -> None:
        from transformers import pipeline

        folder = model_folder(name, setting_name)
        try:
            self._model = pipeline("image-segmentation", str(folder), device=device)
        except (ValueError, OSError) as error:
            raise DrivesalError(
                f"{name} is not a segmentation model. Change {setting_name}."
            ) from error
        self._groups = groups
        if not any(any(self._groups_of(x)) for x in self._model.model.config.id2label.values()):
            raise DrivesalError(f"{name} knows no car or person. Change {setting_name}.")

    def __call__(self, image_rgb: Tensor) -> Tensor:
        """Masks (groups, H, W) of an image (3, H, W), on its device."""
        from PIL import Image

        masks = np.zeros((len(self._groups), *image_rgb.shape[1:]), bool)
        for segment in self._model(Image.fromarray(image_rgb.permute(1, 2, 0).cpu().numpy())):
            masks[self._groups_of(segment["label"])] |= np.asarray(segment["mask"]) > 0
        return torch.from_numpy(masks).to(image_rgb.device)

    def _groups_of(self, label: str) -> list[bool]:
        names = set(re.split(r"\s*[,;]\s*", re.sub(r"[_-]", " ", label.lower()).strip()))
        return [not names.isdisjoint(group) for group in self._groups]
