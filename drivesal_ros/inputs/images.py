"""Image and CompressedImage messages as RGB pixels."""

import io
import re
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import JpegImagePlugin, PngImagePlugin

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.roles import REPUBLISH
from drivesal_ros.scene.arrays import Pixels
from drivesal_ros.settings.inputs import CameraSettings

MAX_PIXELS = 64_000_000
MAX_SIDE_PX = 16_384
MIN_SIDE_PX = 16

# Channels, and the conversion to RGB. OpenCV names a Bayer pattern from its second row and column.
_LAYOUTS: dict[str, tuple[int, int | None]] = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "nv12": (1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": (1, cv2.COLOR_YUV2RGB_NV21),
}
_ALIASES = {
    "yuv422": "uyvy",
    "yuv422_yuy2": "yuyv",
    "8uc1": "mono8",
    "8uc3": "bgr8",
    "8uc4": "bgra8",
}
_VIDEO = re.compile(r"h\.?26[45]|x26[45]|hevc|vp[89]|av1|theora")
_DEPTH = re.compile(r"(16|32|64)[usf]c1|compresseddepth")
_HEADERS = {b"\xff\xd8": JpegImagePlugin.JpegImageFile, b"\x89P": PngImagePlugin.PngImageFile}


def decode_image(message: Any, settings: CameraSettings) -> Pixels:
    """A writable, contiguous (H, W, 3) RGB image. 16-bit values are scaled by `bit_depth`."""
    data = np.frombuffer(message.data, np.uint8)
    try:
        if hasattr(message, "format"):
            pixels, layout = _decompress(data, message.format.lower(), settings)
        else:
            pixels, layout = _view(data, message, settings.encoding or message.encoding)
        if pixels.itemsize > 1:
            pixels = cv2.convertScaleAbs(pixels, alpha=255 / (2**settings.bit_depth - 1))
        conversion = _LAYOUTS[layout][1]
        if conversion is not None:
            pixels = cv2.cvtColor(pixels, conversion)
    except cv2.error as error:
        raise DrivesalError("An image does not fit its encoding. Check the driver.") from error
    return np.require(pixels, np.uint8, ["C", "W"])


def _layout(encoding: str) -> tuple[str, int]:
    """The layout's name and the bytes in one value."""
    name = encoding.strip().lower()
    name = _ALIASES.get(name, name)
    if _VIDEO.search(name):
        raise DrivesalError(f"The camera sends {name[:40]!r} video, which is not read. {REPUBLISH}")
    if _DEPTH.search(name):
        raise DrivesalError(
            f"{encoding[:40]!r} is a depth encoding. Set inputs.camera.topic to a colour or grey "
            "image, or inputs.camera.encoding to mono16 if this is one."
        )
    for layout, size in ((name.removesuffix("8"), 1), (name.removesuffix("16"), 2)):
        if layout in _LAYOUTS:
            return layout, size
    raise DrivesalError(
        f"The image encoding {encoding[:40]!r} is not known. If the driver has mislabelled it, set "
        "inputs.camera.encoding; otherwise have it publish rgb8, bgr8, Bayer, YUV 4:2:2 or JPEG."
    )


def check_size(width_px: int, height_px: int) -> None:
    """Refuse an image outside the stated limits."""
    sides = (width_px, height_px)
    if min(sides) < MIN_SIDE_PX or max(sides) > MAX_SIDE_PX or width_px * height_px > MAX_PIXELS:
        raise DrivesalError(
            f"An image of {width_px}x{height_px} is outside the limits: {MIN_SIDE_PX} to "
            f"{MAX_SIDE_PX} px a side, and {MAX_PIXELS:,} pixels. Resize it in the driver."
        )


def _view(data: Pixels, message: Any, encoding: str) -> tuple[NDArray[Any], str]:
    layout, size = _layout(encoding)
    width, height, channels = message.width, message.height, _LAYOUTS[layout][0]
    check_size(width, height)
    rows = height * 3 // 2 if layout.startswith("nv") else height
    row_bytes = width * channels * size
    step = message.step or row_bytes
    if step < row_bytes or len(data) < step * (rows - 1) + row_bytes:
        raise DrivesalError(
            f"A {width}x{height} {encoding} image needs {rows} rows of {row_bytes} bytes, but has "
            f"{len(data)} bytes at a step of {step}. Check the driver's encoding."
        )
    dtype = np.dtype(f"{'>' if message.is_bigendian else '<'}u{size}")
    strides = (step, channels * size, size)
    pixels: NDArray[Any] = np.ndarray((rows, width, channels), dtype, data, 0, strides)
    return (np.array(pixels, np.uint16) if size > 1 else pixels), layout


def _decompress(data: Pixels, label: str, settings: CameraSettings) -> tuple[NDArray[Any], str]:
    """The bytes give the codec. The label reads `original; codec compressed stored`."""
    read_header = _HEADERS.get(data[:2].tobytes())
    if read_header is None:
        if _VIDEO.search(label) or _DEPTH.search(label):
            _layout(label)
        raise DrivesalError(
            f"A {label[:40]!r} image is neither JPEG nor PNG. Publish one of those."
        )
    try:
        check_size(*read_header(io.BytesIO(data.data)).size)
        pixels = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    except (OSError, SyntaxError, ValueError):
        pixels = None
    if pixels is None:
        raise DrivesalError("A compressed image is corrupt or cut short. Check the camera's link.")
    original, _, rest = label.partition(";")
    if pixels.ndim == 2:
        source = (settings.encoding or original).strip()
        return pixels, _layout(source)[0] if source.startswith("bayer") else "mono"
    stored = settings.encoding or rest.rstrip().rpartition(" ")[2]
    return pixels, ("rgb" if stored.startswith("rgb") else "bgr") + "a" * (pixels.shape[2] == 4)
