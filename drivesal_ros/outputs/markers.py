"""Results as RViz markers. They change in place and are deleted by name: no ghosts, no flicker."""

import itertools
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from drivesal_ros.outputs.detections import pose
from drivesal_ros.outputs.messages import vector
from drivesal_ros.outputs.overlay import LEVEL_RGB
from drivesal_ros.outputs.typestore import NS_PER_S, build, header
from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.result import Ranking, Result
from drivesal_ros.scene.vocabulary import AgentClass, Level
from drivesal_ros.settings import Settings

ARROW, CUBE, LINE_STRIP, TEXT = 0, 1, 4, 9
ADD, DELETE = 0, 2

_PATH_RGB = (80, 170, 255)
_PATH_VERTICES = 41
_ARROW_S = 1.0  # an arrow ends where the agent will be after this long
_STILL_MPS = 0.3
_CAPTIONED_RANKS = 3  # more captions would hide the scene


class Markers:
    """Remembers what is on show, so that it can delete what has left."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings  # may be replaced
        self._ids: dict[int, int] = {}  # a marker's id has 32 bits, a track's 64
        self._fresh_ids = (number % 2**31 for number in itertools.count())
        self._shown: set[tuple[str, int]] = set()
        self._stamp_ns = 0

    def update(self, result: Result) -> Any:
        """The visualization_msgs/MarkerArray that turns the last result's markers into these."""
        self._stamp_ns = result.stamp_ns
        agents = result.ranking.agents
        self._ids = {
            track: self._ids[track] if track in self._ids else next(self._fresh_ids)
            for track in agents.track.tolist()
        }
        path_m = result.path.points_m[:_PATH_VERTICES]
        markers = [self._marker("path", 0, LINE_STRIP, _PATH_RGB, (0.25, 0, 0), points_m=path_m)]
        sizes_m = agents.sizes_or_typical_m()
        for row in np.flatnonzero(np.isfinite(agents.position_m).all(axis=1)).tolist():
            markers += self._agent_markers(result.ranking, row, sizes_m[row])
        return self._show(markers)

    def clear(self) -> Any:
        """The MarkerArray that deletes all that is on show."""
        return self._show([])

    def _show(self, markers: list[Any]) -> Any:
        before, self._shown = self._shown, {(marker.ns, marker.id) for marker in markers}
        gone = [self._marker(*key, action=DELETE) for key in sorted(before - self._shown)]
        return build("visualization_msgs/MarkerArray", markers + gone)

    def _agent_markers(self, ranking: Ranking, row: int, size_m: Floats) -> Iterator[Any]:
        agents, level = ranking.agents, Level(ranking.level[row])
        number, rgb = self._ids[int(agents.track[row])], LEVEL_RGB[level]
        centre_m = agents.position_m[row]
        box = pose(centre_m, agents.yaw_rad[row])
        yield self._marker("boxes", number, CUBE, rgb, size_m, box, alpha=0.6 if level else 0.3)

        if np.hypot(*agents.velocity_mps[row]) > _STILL_MPS:
            line_m = centre_m + np.outer([0, _ARROW_S], [*agents.velocity_mps[row], 0])
            line_m[:, 2] += size_m[2] / 2
            yield self._marker("velocities", number, ARROW, rgb, (0.15, 0.4, 0), points_m=line_m)

        def text(name: str, words: str, height_m: float, above_m: float) -> Any:
            at = pose(centre_m + np.array([0, 0, size_m[2] / 2 + above_m]))
            # RViz 2 takes the x of the scale as the width of a space.
            scale = (0.3 * height_m, 0, height_m)
            return self._marker(name, number, TEXT, rgb, scale, at, text=words)

        if level:
            kind = AgentClass(agents.kind[row]).name.lower().replace("_", " ")
            yield text("ranks", f"{row + 1} {kind}: {level.label}", 0.7, 0.7)
        captioned_ranks = _CAPTIONED_RANKS if level > Level.LOW else 1
        if row < captioned_ranks and (caption := ranking.captions[row]):
            lines = textwrap.wrap(caption, 40)
            yield text("captions", "\n".join(lines), 0.45, 1.4 + 0.3 * len(lines))

    def _marker(
        self,
        name: str,
        number: int,
        shape: int = CUBE,
        rgb: tuple[int, int, int] = (0, 0, 0),
        scale: Iterable[float] = (0, 0, 0),
        at: Any = None,
        *,
        action: int = ADD,
        alpha: float = 1.0,
        points_m: Iterable[Floats] = (),
        text: str = "",
    ) -> Any:
        lifetime_ns = round(self.settings.node.marker_lifetime_s * NS_PER_S)
        nothing = np.zeros(0, np.uint8)
        return build(
            "visualization_msgs/Marker",
            header=header(self._stamp_ns, self.settings.inputs.base_frame),
            ns=name,
            id=number,
            type=shape,
            action=action,
            pose=at or pose(np.zeros(3)),
            scale=vector(np.fromiter(scale, float)),
            color=build("std_msgs/ColorRGBA", *(value / 255 for value in rgb), alpha),
            lifetime=build("builtin_interfaces/Duration", *divmod(lifetime_ns, NS_PER_S)),
            frame_locked=False,
            points=[vector(point_m, "geometry_msgs/Point") for point_m in points_m],
            colors=[],
            texture_resource="",
            texture=build("sensor_msgs/CompressedImage", header(0, ""), "", nothing),
            uv_coordinates=[],
            text=text,
            mesh_resource="",
            mesh_file=build("visualization_msgs/MeshFile", "", nothing),
            mesh_use_embedded_materials=False,
        )
