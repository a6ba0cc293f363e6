"""The vehicle's own tracks, from TrackedAgentArray or vision_msgs/Detection3DArray."""

from collections import OrderedDict
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.ego import yaw_of
from drivesal_ros.scene import vocabulary as words
from drivesal_ros.scene.agents import APPEARANCE, MAX_AGENTS, Agents
from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.transforms import transform_points, wrap_angle
from drivesal_ros.scene.vocabulary import AgentClass
from drivesal_ros.settings.inputs import TrackSettings

_SYNONYMS = {
    AgentClass.OTHER: "unknown misc obstacle barrier cone traffic_cone animal",
    AgentClass.CAR: "vehicle van suv automobile regular_vehicle",
    AgentClass.TRUCK: "lorry trailer construction_vehicle box_truck",
    AgentClass.BUS: "tram school_bus",
    AgentClass.MOTORCYCLIST: "motorcycle motorbike",
    AgentClass.CYCLIST: "bicycle bike bicyclist",
    AgentClass.PEDESTRIAN: "person person_sitting human",
}
_CLASSES = {kind.name.lower(): kind for kind in AgentClass}
_CLASSES |= {name: kind for kind, names in _SYNONYMS.items() for name in names.split()}
_FIRST_MADE_ID = 1_000_000  # clear of the ids that trackers count up
_MAX_POSITION_M = 1e8
_MAX_SIZE_M = 100.0
_MAX_SPEED_MPS = 150.0


class TrackDecoder:
    """Reads tracks in their own frame. An id that is not a number gets one, which it keeps."""

    def __init__(self, settings: TrackSettings) -> None:
        self._class_names = {str(i): name for i, name in enumerate(settings.class_names)}
        self._ids: OrderedDict[str, int] = OrderedDict()
        self._next_ids = count(_FIRST_MADE_ID)

    def decode(self, message: Any) -> tuple[Agents, str | None]:
        """The tracks, and a warning if some were not understood."""
        is_ours = hasattr(message, "agents")
        rows = message.agents if is_ours else message.detections
        if len(rows) > MAX_AGENTS:
            raise DrivesalError(
                f"{len(rows)} tracks is over the limit of {MAX_AGENTS}. Send fewer."
            )
        agents, warning = (_own(rows), None) if is_ours else self._detections(rows)
        if len(np.unique(agents.track)) < len(agents):
            raise DrivesalError("Two tracks in one message share an id. Each needs its own.")
        placed = (np.abs(agents.position_m[:, :2]) < _MAX_POSITION_M).all(axis=1)
        if not placed.all():
            warning = "Tracks without a finite position are left out. Check the tracker."
        size_m = _known(agents.size_m, _MAX_SIZE_M)
        agents = replace(
            agents,
            confidence=np.nan_to_num(agents.confidence, nan=1.0).clip(0, 1),
            position_m=_known(agents.position_m, _MAX_POSITION_M),
            size_m=np.where(size_m > 0, size_m, np.nan),
            yaw_rad=_known(agents.yaw_rad, 1e3),
            velocity_mps=_known(agents.velocity_mps, _MAX_SPEED_MPS),
        )
        return agents[np.flatnonzero(placed)], warning

    def _detections(self, rows: Any) -> tuple[Agents, str | None]:
        if not all(getattr(row, "id", "") for row in rows):
            raise DrivesalError(
                "These detections have no ids, so they are not tracks, and the detector stands in. "
                "Put a tracker before this topic, or set inputs.tracks.topic to none."
            )
        best = [
            max((r.hypothesis for r in row.results), key=lambda h: h.score, default=None)
            for row in rows
        ]
        names = [self._class_name(guess.class_id) if guess else "unknown" for guess in best]
        agents = Agents.of(
            len(rows),
            track=[self._track(row.id) for row in rows],
            kind=[_CLASSES.get(name, AgentClass.OTHER) for name in names],
            confidence=[guess.score if guess else 1.0 for guess in best],
            position_m=[_xyz(row.bbox.center.position) for row in rows],
            size_m=[_xyz(row.bbox.size) for row in rows],
            yaw_rad=[yaw_of(row.bbox.center.orientation) for row in rows],
        )
        strange = next((name for name in names if name not in _CLASSES), None)
        if strange is None:
            return agents, None
        return agents, (
            f"The track class {strange[:40]!r} is not known, and counts as other. "
            "For numbered classes, list their names in inputs.tracks.class_names."
        )

    def _class_name(self, class_id: str) -> str:
        name = self._class_names.get(class_id, class_id)
        return "_".join(name.lower().replace("-", " ").split())

    def _track(self, name: str) -> int:
        if name.isascii() and name.isdecimal() and len(name) < 19:
            return int(name)
        self._ids[name] = self._ids.pop(name, 0) or next(self._next_ids)
        if len(self._ids) > 4 * MAX_AGENTS:
            self._ids.popitem(last=False)
        return self._ids[name]


def moved(agents: Agents, target_from_source: Floats, interval_s: float = 0.0) -> Agents:
    """Tracks in another frame, `interval_s` later by whatever velocities they state."""
    position_m = np.nan_to_num(agents.position_m)
    position_m[:, :2] += np.nan_to_num(agents.velocity_mps) * interval_s
    position_m = transform_points(target_from_source, position_m)
    turn = target_from_source[:2, :2]
    heading = np.column_stack([np.cos(agents.yaw_rad), np.sin(agents.yaw_rad)]) @ turn.T
    return replace(
        agents,
        position_m=np.where(np.isnan(agents.position_m), np.nan, position_m),
        yaw_rad=wrap_angle(np.arctan2(heading[:, 1], heading[:, 0])),
        velocity_mps=agents.velocity_mps @ turn.T,
    )


def _own(rows: Any) -> Agents:
    def word(kind: type[words.Word], values: list[int]) -> list[int]:
        return [value if value < len(kind) else 0 for value in values]

    return Agents.of(
        len(rows),
        track=[row.track for row in rows],
        kind=word(AgentClass, [row.agent_class for row in rows]),
        confidence=[row.confidence for row in rows],
        position_m=[_xyz(row.position) for row in rows],
        size_m=[_xyz(row.size) for row in rows],
        yaw_rad=[row.yaw for row in rows],
        velocity_mps=[
            _xyz(row.velocity)[:2] if row.has_velocity else (np.nan,) * 2 for row in rows
        ],
        **{
            name: word(kind, [getattr(row.appearance, name) for row in rows])
            for name, kind in APPEARANCE.items()
        },
    )


def _xyz(vector: Any) -> tuple[float, ...]:
    return vector.x, vector.y, vector.z


def _known(values: Floats, limit: float) -> Floats:
    return np.where(np.abs(values) < limit, values, np.nan)
