"""Results as messages, and back without loss. Readers take rclpy and rosbags messages alike."""

from typing import Any

import numpy as np

from drivesal_ros.errors import DrivesalError
from drivesal_ros.outputs.typestore import build, header, stamp_ns_of, typestore
from drivesal_ros.scene.agents import APPEARANCE, Agents
from drivesal_ros.scene.arrays import Floats, Pixels
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.path import EgoPath
from drivesal_ros.scene.result import Ranking, Relations, Result
from drivesal_ros.scene.vocabulary import Intention, IntentionSource, TurnSignal


def _format_version() -> int:
    return vars(typestore().types["drivesal_ros/msg/RankedAgentArray"])["FORMAT_VERSION"]


def vector(values: Floats, type_name: str = "geometry_msgs/Vector3") -> Any:
    """A Vector3 or Point of three values, or of two with z zero."""
    return build(type_name, *[*values.tolist(), 0.0][:3])


def image_message(pixels: Pixels, stamp_ns: int, frame_id: str) -> Any:
    """A sensor_msgs/Image: mono8 for (h, w), rgb8 for (h, w, 3)."""
    return build(
        "sensor_msgs/Image",
        header=header(stamp_ns, frame_id),
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding="mono8" if pixels.ndim == 2 else "rgb8",
        is_bigendian=0,
        step=pixels[0].size,
        data=pixels.ravel(),
    )


def saliency_message(result: Result) -> Any:
    """The saliency map, with the camera image's header."""
    return image_message(result.saliency, result.stamp_ns, result.camera_frame_id)


def ego_message(ego: EgoState) -> Any:
    """A drivesal_ros/EgoState."""
    values = (ego.speed_mps, ego.yaw_rate_radps, ego.steering_rad)
    return build("drivesal_ros/EgoState", *map(float, values), int(ego.turn_signal))


def agents_message(result: Result, base_frame: str = "base_link") -> Any:
    """A drivesal_ros/RankedAgentArray: all of the result but its saliency."""
    path = result.path
    x_m, y_m, heading_rad = np.array([*path.points_m.T, path.heading_rad], np.float64)
    return build(
        "drivesal_ros/RankedAgentArray",
        header=header(result.stamp_ns, base_frame),
        format_version=_format_version(),
        agents=[_ranked_agent(result.ranking, row) for row in range(len(result.ranking.agents))],
        camera_frame_id=result.camera_frame_id,
        image_width=result.image_size_px[0],
        image_height=result.image_size_px[1],
        has_calibration=result.has_calibration,
        has_lidar=result.has_lidar,
        has_ego=result.ego.known,
        has_tracks=result.has_tracks,
        ego=ego_message(result.ego),
        path=build(
            "drivesal_ros/EgoPath", path.intention, path.intention_source, x_m, y_m, heading_rad
        ),
        stages=list(result.stage_ms),
        stage_ms=np.array(list(result.stage_ms.values()), np.float64),
    )


def tracks_message(agents: Agents, stamp_ns: int, frame_id: str = "base_link") -> Any:
    """A drivesal_ros/TrackedAgentArray, as a vehicle with its own tracker would send it."""
    known = [bool(np.isfinite(velocity_mps).all()) for velocity_mps in agents.velocity_mps]
    rows = [
        build("drivesal_ros/TrackedAgent", has_velocity=known[row], **_track_fields(agents, row))
        for row in range(len(agents))
    ]
    return build("drivesal_ros/TrackedAgentArray", header(stamp_ns, frame_id), rows)


def _track_fields(agents: Agents, row: int) -> dict[str, Any]:
    return {
        "track": int(agents.track[row]),
        "agent_class": int(agents.kind[row]),
        "confidence": float(agents.confidence[row]),
        "position": vector(agents.position_m[row], "geometry_msgs/Point"),
        "size": vector(agents.size_m[row]),
        "yaw": float(agents.yaw_rad[row]),
        "velocity": vector(agents.velocity_mps[row]),
        "appearance": build(
            "drivesal_ros/Appearance",
            **{name: int(getattr(agents, name)[row]) for name in APPEARANCE},
        ),
    }


def _ranked_agent(ranking: Ranking, row: int) -> Any:
    agents, relations = ranking.agents, ranking.relations
    return build(
        "drivesal_ros/RankedAgent",
        **_track_fields(agents, row),
        rank=row + 1,
        level=int(ranking.level[row]),
        score=float(ranking.score[row]),
        probabilities=ranking.probabilities[row].astype(np.float64),
        by_floor=bool(ranking.by_floor[row]),
        action=int(relations.action[row]),
        range_estimated=bool(agents.range_estimated[row]),
        relative_velocity=vector(agents.relative_velocity_mps[row]),
        velocity_std=float(agents.velocity_std_mps[row]),
        box=agents.box_px[row].astype(np.float64),
        lane=int(relations.lane[row]),
        direction=int(relations.direction[row]),
        response=int(relations.response[row]),
        time_to_collision=float(relations.time_to_collision_s[row]),
        braking=float(relations.braking_mps2[row]),
        caption=ranking.captions[row] or "",
    )


def read_result(message: Any, saliency: Any | None = None) -> Result:
    """The result behind a RankedAgentArray and its saliency Image; without one, a blank map."""
    if message.format_version > _format_version():
        raise DrivesalError("These agents come from a later drivesal_ros. Upgrade to read them.")
    ego, path = message.ego, message.path
    return Result(
        stamp_ns=stamp_ns_of(message),
        camera_frame_id=message.camera_frame_id,
        image_size_px=(message.image_width, message.image_height),
        saliency=(
            np.zeros((1, 1), np.uint8)
            if saliency is None
            else np.frombuffer(saliency.data, np.uint8).reshape(saliency.height, saliency.width)
        ),
        ranking=_read_ranking(message.agents),
        ego=EgoState(ego.speed, ego.yaw_rate, ego.steering, TurnSignal(ego.turn_signal)),
        path=EgoPath(
            np.column_stack([path.x, path.y]),
            np.array(path.heading),
            Intention(path.intention),
            IntentionSource(path.intention_source),
        ),
        has_calibration=message.has_calibration,
        has_lidar=message.has_lidar,
        has_tracks=message.has_tracks,
        stage_ms=dict(zip(message.stages, map(float, message.stage_ms), strict=True)),
    )


def _read_ranking(rows: list[Any]) -> Ranking:
    def column(name: str, dtype: type = float) -> Any:
        return np.array([getattr(row, name) for row in rows], dtype)

    def vectors(name: str, axes: str) -> list[list[float]]:
        return [[getattr(getattr(row, name), axis) for axis in axes] for row in rows]

    agents = Agents.of(
        len(rows),
        track=column("track", int),
        kind=column("agent_class", int),
        confidence=column("confidence"),
        position_m=vectors("position", "xyz"),
        size_m=vectors("size", "xyz"),
        yaw_rad=column("yaw"),
        range_estimated=column("range_estimated", bool),
        velocity_mps=vectors("velocity", "xy"),
        relative_velocity_mps=vectors("relative_velocity", "xy"),
        velocity_std_mps=column("velocity_std"),
        box_px=column("box"),
        **{name: [getattr(row.appearance, name) for row in rows] for name in APPEARANCE},
    )
    return Ranking(
        agents=agents,
        relations=Relations(
            **{name: column(name, int) for name in ("lane", "action", "direction", "response")},
            time_to_collision_s=column("time_to_collision"),
            braking_mps2=column("braking"),
        ),
        level=column("level", int),
        score=column("score"),
        probabilities=column("probabilities").reshape(-1, 4),
        by_floor=column("by_floor", bool),
        captions=tuple(row.caption or None for row in rows),
    )
