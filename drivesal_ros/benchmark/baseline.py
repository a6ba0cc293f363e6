"""What a user would otherwise run: a stock transformers detector with its own processor."""

import torch

from drivesal_ros.scene.arrays import Pixels
from drivesal_ros.settings.agents import DEFAULT_DETECTOR

# At its default size, the processor would shrink a panorama until no far agent is left.
_PANORAMA_ASPECT = 4.0
_PANORAMA_SIZE = {"shortest_edge": 600, "longest_edge": 2880}


class StockDetector:
    """From a host frame to boxes on the host, in eager float32."""

    def __init__(self, device: torch.device) -> None:
        from transformers import AutoImageProcessor, AutoModelForObjectDetection, logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self._processor = AutoImageProcessor.from_pretrained(DEFAULT_DETECTOR)
        model = AutoModelForObjectDetection.from_pretrained(DEFAULT_DETECTOR, use_safetensors=True)
        self._model, self._device = model.to(device).eval(), device

    @torch.inference_mode()
    def __call__(self, image_rgb: Pixels) -> list[list[float]]:
        height_px, width_px = image_rgb.shape[:2]
        size = {"size": _PANORAMA_SIZE} if width_px > _PANORAMA_ASPECT * height_px else {}
        inputs = self._processor(images=image_rgb, return_tensors="pt", **size).to(self._device)
        found = self._processor.post_process_object_detection(
            self._model(**inputs), target_sizes=[(height_px, width_px)]
        )
        return found[0]["boxes"].tolist()
