"""The outputs that grow frame by frame: `agents.jsonl`, `bag/` and `overlay.mp4`."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from drivesal_ros.outputs.markers import Markers
from drivesal_ros.outputs.messages import agents_message, saliency_message
from drivesal_ros.outputs.overlay import draw_overlay
from drivesal_ros.outputs.records import result_record
from drivesal_ros.outputs.typestore import serialize, typestore
from drivesal_ros.outputs.video import VideoWriter
from drivesal_ros.scene.arrays import Pixels
from drivesal_ros.scene.result import Result
from drivesal_ros.settings import Settings


class FrameWriter(ExitStack):
    """Keeps no frame once it is written."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self._markers = Markers(settings)
        self._connections: dict[str, Any] = {}
        self._lines = self.enter_context((folder / "agents.jsonl").open("w", encoding="utf-8"))
        self._video = self.enter_context(VideoWriter(folder / "overlay.mp4"))
        self._bag = Writer(folder / "bag", version=8, storage_plugin=StoragePlugin.MCAP)
        self._bag.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        self.enter_context(self._bag)

    def add(self, image_rgb: Pixels, result: Result) -> None:
        """Write one frame to all three."""
        self._lines.write(json.dumps(result_record(result), allow_nan=False) + "\n")
        self._video.add(result.stamp_ns, draw_overlay(image_rgb, result, self._settings.outputs))
        for topic, message in (
            ("/drivesal/agents", agents_message(result, self._settings.inputs.base_frame)),
            ("/drivesal/saliency", saliency_message(result)),
            ("/drivesal/markers", self._markers.update(result)),
        ):
            if topic not in self._connections:
                self._connections[topic] = self._bag.add_connection(
                    topic, message.__msgtype__, typestore=typestore()
                )
            self._bag.write(self._connections[topic], result.stamp_ns, serialize(message))
