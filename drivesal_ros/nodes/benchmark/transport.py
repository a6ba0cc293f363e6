"""The measurement. Call `environment.require_ros` before importing this."""

import time
from dataclasses import dataclass

import numpy as np

from drivesal_ros.msg import RankedAgentArray
from drivesal_ros.nodes import topics
from drivesal_ros.nodes.benchmark.camera import WARM_UP
from drivesal_ros.nodes.session import Session
from drivesal_ros.outputs.typestore import stamp_ns_of

_LAST_FRAME_S = 3.0


@dataclass(frozen=True)
class Transport:
    """Delays are medians, but for `p99_ms`."""

    sent: int
    lost: int
    inbound_ms: float  # from publishing to the pipeline's start, with decoding
    outbound_ms: float  # from the result to a subscriber's callback, for 40 agents
    total_ms: float
    p99_ms: float


def measure_transport(
    frames: int = 1000,
    compressed: bool = False,
    rate_hz: float = 10.0,
    size_px: tuple[int, int] = (5760, 1200),
) -> Transport:
    """Send rgb8 or JPEG frames through the perception node, with no networks in it.

    A few uncounted frames go first, since each process must grow its heap for them.
    """
    camera = {"frames": frames, "rate_hz": float(rate_hz), "compressed": compressed}
    camera |= {"width": size_px[0], "height": size_px[1]}
    times_ms: list[tuple[float, float, float]] = []

    def receive(message: RankedAgentArray) -> None:
        now_ms = time.monotonic() * 1e3
        if message.camera_frame_id != WARM_UP:
            times_ms.append((stamp_ns_of(message) / 1e6, message.stage_ms[0], now_ms))

    with Session() as session:
        session.node.create_subscription(RankedAgentArray, topics.AGENTS, receive, 10)
        session.start("benchmark.relay")
        session.start("benchmark.camera", parameters=camera)
        session.wait_for("the first frame", lambda: times_ms, 120 + frames / rate_hz)
        session.spin_until(lambda: len(times_ms) == frames, frames / rate_hz + _LAST_FRAME_S)
    inbound_ms, outbound_ms = np.diff(times_ms).T
    total_ms = inbound_ms + outbound_ms
    return Transport(
        sent=frames,
        lost=frames - len(times_ms),
        inbound_ms=float(np.median(inbound_ms)),
        outbound_ms=float(np.median(outbound_ms)),
        total_ms=float(np.median(total_ms)),
        p99_ms=float(np.percentile(total_ms, 99)),
    )
