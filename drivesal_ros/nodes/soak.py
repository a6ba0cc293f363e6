"""A long run of the nodes on inputs that drop out, jump back in time and arrive corrupt."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs.msg import Image
from visualization_msgs.msg import MarkerArray

from drivesal_ros.errors import DrivesalError
from drivesal_ros.msg import RankedAgentArray
from drivesal_ros.nodes import topics
from drivesal_ros.nodes.session import Child, Session
from drivesal_ros.nodes.toy_vehicle import (
    CAMERA,
    LIDAR,
    PERIOD_NS,
    TRACKS,
    TWIST,
    Broadcast,
    ToyVehicle,
)
from drivesal_ros.outputs.typestore import build, stamp_ns_of

MAX_GROWTH = 0.05
_START_NS = 1_700_000_000 * 10**9
_CORRUPT_SHARE = 0.05
_LOOP_FRAMES = 450  # then time jumps back
_OUTAGE_FRAMES, _OUTAGE_EVERY = 15, 40
_OUTAGES = (TRACKS, LIDAR, TWIST, CAMERA)  # in turn; without tracks, the detector runs
_WATCH_FRAMES = 25  # the overlay is watched for this many frames in every ten times as many
_WARM_UP_SHARE = 0.1
_RESULT_S = 120.0  # the first frames may have to build a network's cache


@dataclass(frozen=True)
class Soak:
    """What was sent, and each node's private memory after the warm-up and at the end."""

    frames: int
    results: int
    corrupt_messages: int
    time_jumps: int
    memory_mb: dict[str, tuple[float, float]]

    @property
    def growth(self) -> dict[str, float]:
        return {name: end / warm - 1 for name, (warm, end) in self.memory_mb.items()}


def soak(frames: int, seed: int = 0, advance: Callable[[], None] = lambda: None) -> Soak:
    """Send `frames` images. It is an error if a sound one gets no result, or if a node dies."""
    vehicle, rng = ToyVehicle(), np.random.default_rng(seed)
    results = corrupt = jumps = last_ns = 0
    with Session() as session:
        nodes = [session.start(name, vehicle.settings) for name in ("perception", "visualizer")]
        node, answered = session.node, deque[int](maxlen=1)
        node.create_subscription(
            RankedAgentArray, topics.AGENTS, lambda m: answered.append(stamp_ns_of(m)), 10
        )
        node.create_subscription(MarkerArray, topics.MARKERS, lambda _: None, 1, raw=True)
        broadcast = Broadcast(node, vehicle.messages(_START_NS))
        session.wait_for("the perception node", broadcast.heard)

        for index, (stamp_ns, messages) in zip(range(frames), _frames(vehicle), strict=False):
            if index == round(frames * _WARM_UP_SHARE):
                warm_mb = [_memory_mb(child) for child in nodes]
            if index % (10 * _WATCH_FRAMES) == 0:
                watcher = node.create_subscription(Image, topics.OVERLAY, lambda _: None, 1)
            elif index % (10 * _WATCH_FRAMES) == _WATCH_FRAMES:
                node.destroy_subscription(watcher)
            spoilt = [topic for topic in messages if rng.random() < _CORRUPT_SHARE]
            broadcast.send(messages | {topic: _corrupt(messages[topic], rng) for topic in spoilt})
            corrupt, jumps, last_ns = corrupt + len(spoilt), jumps + (stamp_ns < last_ns), stamp_ns
            if CAMERA not in spoilt:
                session.wait_for(f"frame {index}", partial(answered.count, stamp_ns), _RESULT_S)
                results += 1
            advance()

        memory_mb = {c.name: (mb, _memory_mb(c)) for c, mb in zip(nodes, warm_mb, strict=True)}
        for child in nodes:
            if status := child.stop():
                raise DrivesalError(f"The {child.name} node exited with status {status}.")
    return Soak(frames, results, corrupt, jumps, memory_mb)


def _frames(vehicle: ToyVehicle) -> Iterator[tuple[int, dict[str, Any]]]:
    """Stamps and messages without end. While the camera is out, only time passes."""
    step = 0
    while True:
        turn, phase = divmod(step, _OUTAGE_EVERY)
        silent = _OUTAGES[turn % len(_OUTAGES)] if phase < _OUTAGE_FRAMES else None
        stamp_ns = _START_NS + step % _LOOP_FRAMES * PERIOD_NS
        if silent != CAMERA:
            yield stamp_ns, {t: m for t, m in vehicle.messages(stamp_ns).items() if t != silent}
        step += 1


def _corrupt(message: Any, rng: np.random.Generator) -> Any:
    """Still a message of its type, since DDS itself drops what is not."""
    nowhere = build("geometry_msgs/Vector3", np.nan, np.inf, 1e300)
    if hasattr(message, "data"):
        return replace(message, data=rng.integers(0, 256, rng.integers(200), np.uint8))
    if hasattr(message, "twist"):
        return replace(message, twist=replace(message.twist, linear=nowhere, angular=nowhere))
    if hasattr(message, "agents"):
        wild = [replace(agent, agent_class=200, position=nowhere) for agent in message.agents]
        return replace(message, agents=wild * 2)
    if hasattr(message, "transforms"):
        lost = [
            replace(t, transform=replace(t.transform, translation=nowhere))
            for t in message.transforms
        ]
        return replace(message, transforms=lost)
    return replace(message, intention=200)


def _memory_mb(child: Child) -> float:
    """Resident memory that is the process's own: not DDS segments, nor mapped libraries."""
    status = Path(f"/proc/{child.process.pid}/status").read_text()
    return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) / 1024
