"""How well agents match the truth. docs/agents.md defines each figure."""

from collections import defaultdict, deque
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.arrays import Bools, Floats, Ints
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.labels import LabelledFrame
from drivesal_ros.scene.result import Ranking
from drivesal_ros.scene.transforms import transform_points
from drivesal_ros.scene.vocabulary import SIGNALS, VEHICLES, AgentClass, Level

MATCH_M, PHANTOM_M = 2.0, 3.0
RECALL_RANGE_M, EXTRAS_RANGE_M = 40.0, 30.0
LEAST_HEIGHT_PX = 25
VELOCITY_FRAMES = 4


def match_agents(truth: Agents, agents: Agents) -> tuple[Ints, Ints]:
    """Rows of the truth and of the agents, paired one to one. Lights and signs are left out."""
    gap_m = _gaps_m(truth, agents)
    close = gap_m <= MATCH_M
    truth_rows, agent_rows = linear_sum_assignment(np.where(close, gap_m, 1e3))
    paired = close[truth_rows, agent_rows]
    return truth_rows[paired], agent_rows[paired]


def agent_metrics(pairs: Iterable[tuple[LabelledFrame, Ranking]]) -> dict[str, Any]:
    """The figures for one drive's frames, in order. One that has no value is None."""
    frames = wanted = switches = extras = phantom_frames = 0
    centre_errors_m: list[float] = []
    velocity_errors_mps: list[float] = []
    id_of: dict[int, int] = {}
    truth_of: dict[int, int] = {}
    history = TruthVelocities()
    for labels, ranking in pairs:
        truth, agents = labels.agents, ranking.agents
        rows, found = match_agents(truth, agents)
        counts = counts_for_recall(labels)
        frames, wanted = frames + 1, wanted + int(counts.sum())

        offset_m = truth.position_m[rows, :2] - agents.position_m[found, :2]
        centre_errors_m += np.linalg.norm(offset_m[counts[rows]], axis=1).tolist()
        true_mps = history.update(labels)[rows]
        error_mps = np.linalg.norm(true_mps - agents.velocity_mps[found], axis=1)
        error_mps = np.where(np.isnan(error_mps), np.inf, error_mps)
        velocity_errors_mps += error_mps[counts[rows] & np.isfinite(true_mps[:, 0])].tolist()

        for real, ours in zip(
            truth.track[rows].tolist(), agents.track[found].tolist(), strict=True
        ):
            switches += id_of.get(real, ours) != ours or truth_of.get(ours, real) != real
            id_of[real], truth_of[ours] = ours, real

        extra = agents.is_a(*VEHICLES) & (_range_m(agents) <= EXTRAS_RANGE_M)
        extra[found] = False
        extras += int(extra.sum())
        alone = ~(_gaps_m(truth, agents) <= PHANTOM_M).any(axis=0) & np.isfinite(_range_m(agents))
        phantom_frames += bool(
            (alone & ~agents.is_a(*SIGNALS) & (ranking.level == Level.HIGH)).any()
        )
    return {
        "frames": frames,
        "truth_rows": wanted,
        "recall": len(centre_errors_m) / wanted if wanted else None,
        "centre_error_m": _median(centre_errors_m),
        "velocity_error_mps": _median(velocity_errors_mps),
        "id_switches": switches,
        "extras_per_frame": extras / frames if frames else None,
        "phantom_frames": phantom_frames,
    }


def counts_for_recall(labels: LabelledFrame) -> Bools:
    """The truth that is near and visible enough. Blank boxes and occlusions exclude nothing."""
    truth = labels.agents
    small = truth.box_px[:, 3] - truth.box_px[:, 1] < LEAST_HEIGHT_PX
    hidden = labels.occlusion >= 2
    near = _range_m(truth) <= RECALL_RANGE_M
    return near & ~small & ~hidden & ~truth.is_a(AgentClass.OTHER, *SIGNALS)


class TruthVelocities:
    """Ground velocities from where each track was `VELOCITY_FRAMES` frames before."""

    def __init__(self) -> None:
        self._last: LabelledFrame | None = None
        self._base_from_start = np.eye(4)
        self._seen: dict[int, deque] = defaultdict(lambda: deque(maxlen=VELOCITY_FRAMES + 1))

    def update(self, labels: LabelledFrame) -> Floats:
        """Velocities (N, 2) in `base_link` axes; NaN for young tracks and without ego speed."""
        last, self._last = self._last or labels, labels
        velocity_mps = np.full((len(labels.agents), 2), np.nan)
        if not (labels.ego.known and last.ego.known):
            self._seen.clear()
            return velocity_mps
        ego = EgoState(
            (labels.ego.speed_mps + last.ego.speed_mps) / 2,
            (labels.ego.yaw_rate_radps + last.ego.yaw_rate_radps) / 2,
        )
        step = ego.later_from_earlier((labels.stamp_ns - last.stamp_ns) / 1e9)
        pose = self._base_from_start = step @ self._base_from_start
        places_m = transform_points(np.linalg.inv(pose), labels.agents.position_m[:, :2])
        for row, track in enumerate(labels.agents.track.tolist()):
            seen = self._seen[track]
            seen.append((labels.stamp_ns, places_m[row]))
            if len(seen) == seen.maxlen and (span_s := (labels.stamp_ns - seen[0][0]) / 1e9) > 0:
                velocity_mps[row] = pose[:2, :2] @ (places_m[row] - seen[0][1]) / span_s
        return velocity_mps


def _gaps_m(truth: Agents, agents: Agents) -> Floats:
    gap_m = cdist(truth.position_m[:, :2], agents.position_m[:, :2])
    return np.where(truth.is_a(*SIGNALS)[:, None] | agents.is_a(*SIGNALS), np.nan, gap_m)


def _range_m(agents: Agents) -> Floats:
    return np.linalg.norm(agents.position_m[:, :2], axis=1)


def _median(errors: list[float]) -> float | None:
    """JSON has no infinity, so a median of mostly missing values is None too."""
    median = float(np.median(errors)) if errors else np.nan
    return median if np.isfinite(median) else None
