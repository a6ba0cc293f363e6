"""A video that browsers play: VP9, whose encoder is not under the GPL, in MP4."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2

from drivesal_ros.scene.arrays import Pixels

_LONGEST_GAP_MS = 2000
_USUAL_GAP_MS = 100
_TICK_S = Fraction(1, 1000)
_ENCODER = {"deadline": "realtime", "cpu-used": "8", "crf": "38", "b": "0", "lag-in-frames": "0"}
_KEYFRAME_EVERY = 30  # bounds the decoding after a seek


class VideoClock:
    """Turns stamps into video times, which start at zero and always rise."""

    def __init__(self) -> None:
        self._stamp_ms: int | None = None
        self._time_ms = 0

    def time_ms(self, stamp_ns: int) -> int:
        """The next frame's time. A jump of the stamps, back or far on, takes a short while."""
        stamp_ms = (stamp_ns + 500_000) // 1_000_000
        if self._stamp_ms is not None:
            gap_ms = stamp_ms - self._stamp_ms
            self._time_ms += min(gap_ms, _LONGEST_GAP_MS) if gap_ms > 0 else _USUAL_GAP_MS
        self._stamp_ms = stamp_ms
        return self._time_ms


class VideoWriter:
    """Encodes frames as they come, at the first one's size. No frame, no file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._clock = VideoClock()
        self._container: Any = None
        self._stream: Any = None

    def __enter__(self) -> "VideoWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(self, stamp_ns: int, image_rgb: Pixels) -> None:
        """Append a frame, shown from its stamp until the next one's."""
        if self._container is None:
            self._open(*image_rgb.shape[1::-1])
        size_px = self._stream.width, self._stream.height
        fitted = image_rgb if image_rgb.shape[1::-1] == size_px else cv2.resize(image_rgb, size_px)
        planes: Any = cv2.cvtColor(fitted, cv2.COLOR_RGB2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
        frame.pts, frame.time_base = self._clock.time_ms(stamp_ns), _TICK_S
        self._write(frame)

    def close(self) -> None:
        """Finish the file."""
        if self._container is not None:
            with self._container:
                self._write(None)
            self._container = None

    def _open(self, width_px: int, height_px: int) -> None:
        # Without "file:", FFmpeg takes a path with a colon for a network address.
        self._container = av.open(f"file:{self._path}", "w", "mp4", {"movflags": "faststart"})
        stream = self._container.add_stream("libvpx-vp9", 1000 // _USUAL_GAP_MS, _ENCODER)
        stream.width, stream.height = width_px + width_px % 2, height_px + height_px % 2
        stream.time_base = stream.codec_context.time_base = _TICK_S
        stream.codec_context.gop_size = _KEYFRAME_EVERY
        stream.codec_context.thread_count = 1
        stream.codec_context.colorspace = 6  # BT.601, as OpenCV converts
        self._stream = stream

    def _write(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = _USUAL_GAP_MS  # counts for the last frame only
            self._container.mux(packet)
