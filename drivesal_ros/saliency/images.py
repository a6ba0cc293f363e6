"""Image files."""

from pathlib import Path

import cv2
import numpy as np

from drivesal_ros.errors import DrivesalError
from drivesal_ros.scene.arrays import Pixels

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")


def images_in(folder: Path) -> list[Path]:
    """The folder's images, by name."""
    return sorted(path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES)


def read_image(path: Path, flags: int = cv2.IMREAD_COLOR) -> Pixels:
    """RGB pixels (H, W, 3), upright."""
    content = np.fromfile(path, np.uint8)
    image_bgr = cv2.imdecode(content, flags) if len(content) else None
    if image_bgr is None:
        raise DrivesalError(f"{path} is not an image that can be read. Give a JPEG or PNG file.")
    return np.asarray(cv2.cvtColor(image_bgr, cv2.COLOR_BGR2RGB))
