"""What saliency learns from, whichever layout it came in."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from drivesal_ros.scene.arrays import Floats, Pixels

# Gaze is kept and scored at this height and width, whatever the image's aspect.
GAZE_SIZE = (128, 160)
FIXATION_SIGMA = 4.0


@dataclass(frozen=True)
class Example:
    """One moment: an image, the frames before it if it is from a video, and gaze if it has any."""

    name: str  # its mask file is `<name>.png`
    group: str  # the video or image: training and scoring never share one
    identity: str  # changes when its files do
    clip: Callable[[int], list[Pixels]]  # at most so many RGB frames, ending with the image
    gaze: Callable[[], Floats] | None = None  # at GAZE_SIZE
    fixations: Callable[[], Floats] | None = None  # counts at GAZE_SIZE
    split: str = ""  # training, validation or test, where the layout says

    def image(self) -> Pixels:
        """The frame that the gaze belongs to."""
        return self.clip(1)[-1]


def identity_of(*files: Path) -> str:
    """Tells versions of files apart without reading them."""
    return repr([(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in files])


def fit_map(values: Floats | Pixels, size: tuple[int, ...]) -> Floats:
    """A map at another height and width."""
    grows = size[0] > values.shape[0] or size[1] > values.shape[1]
    method = cv2.INTER_LINEAR if grows else cv2.INTER_AREA
    return np.asarray(cv2.resize(values.astype(np.float32), size[::-1], interpolation=method))
