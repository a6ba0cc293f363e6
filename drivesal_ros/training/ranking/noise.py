"""Clean tracks as a real tracker would give them, and as seen in a mirror."""

from dataclasses import dataclass, replace

import numpy as np

from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.arrays import Floats, Ints
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.labels import LabelledFrame
from drivesal_ros.scene.vocabulary import SIGNALS, AgentClass, Answer, Intention

_MIRRORED = {Intention.LEFT: Intention.RIGHT, Intention.RIGHT: Intention.LEFT}

# At strength 1, about the errors of our own tracker on the real drives.
_POSITION_M, _POSITION_PER_M = 0.12, 0.006
_VELOCITY_MPS, _VELOCITY_PER_M = 0.15, 0.008
_SIZE_SHARE, _YAW_RAD = 0.1, 0.06
_DROP_OUT, _NEW_TRACK = 0.05, 0.04


def mirrored(frame: LabelledFrame) -> LabelledFrame:
    """The frame's tracks in traffic that keeps to the other side. Image boxes are dropped."""
    agents, flip = frame.agents, np.array([1, -1, 1])
    return replace(
        frame,
        agents=replace(
            agents,
            position_m=agents.position_m * flip,
            yaw_rad=-agents.yaw_rad,
            velocity_mps=agents.velocity_mps * flip[:2],
            relative_velocity_mps=agents.relative_velocity_mps * flip[:2],
            box_px=np.full_like(agents.box_px, np.nan),
        ),
        ego=EgoState(frame.ego.speed_mps, -frame.ego.yaw_rate_radps),
        intention=None
        if frame.intention is None
        else _MIRRORED.get(frame.intention, frame.intention),
    )


@dataclass(frozen=True)
class Noise:
    """The faults of one pass over a drive."""

    strength: float = 0.0
    ego_speed: bool = True
    ego_yaw_rate: bool = True
    intention: bool = True
    unread_signals: float = 0.0  # the share whose colour, and whose facing, goes unread
    seed: int = 0  # a signal that is misread stays so

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Noise":
        """Mostly a working vehicle; sometimes one that lacks an input."""
        return cls(
            strength=float(rng.choice([0.0, 0.7, 1.0, 1.6])),
            ego_speed=rng.random() > 0.07,
            ego_yaw_rate=rng.random() > 0.07,
            intention=rng.random() > 0.12,
            unread_signals=float(rng.choice([0.0, 0.15, 0.4])),
            seed=int(rng.integers(2**31)),
        )

    def apply(
        self, frame: LabelledFrame, rng: np.random.Generator
    ) -> tuple[Agents, EgoState, Intention | None, Ints]:
        """What the ranker would be given, and which of the frame's rows are left."""
        agents, count = frame.agents, len(frame.agents)
        range_m = np.hypot(*agents.position_m[:, :2].T)[:, None]
        signal = agents.is_a(*SIGNALS)

        def jitter(scale: Floats | float, *shape: int) -> Floats:
            return self.strength * scale * rng.standard_normal((count, *shape))

        def lose(values: np.ndarray, share: float, blank: float) -> np.ndarray:
            lost = rng.random(count) < share
            return np.where(lost.reshape(-1, *[1] * (values.ndim - 1)), blank, values)

        std_mps = _VELOCITY_MPS + _VELOCITY_PER_M * range_m
        error_mps = (
            jitter(std_mps, 2) * np.where(agents.is_a(AgentClass.PEDESTRIAN), 0.7, 1)[:, None]
        )
        error_mps = lose(error_mps, _NEW_TRACK * min(self.strength + 0.3, 1), np.nan)
        position_m = agents.position_m + jitter(_POSITION_M + _POSITION_PER_M * range_m, 3) * (
            1 + 2 * signal[:, None]
        )
        agents = replace(
            agents,
            position_m=position_m,
            size_m=lose(
                agents.size_m * np.exp(jitter(_SIZE_SHARE, 3)), 0.1 * self.strength, np.nan
            ),
            yaw_rad=lose(agents.yaw_rad + jitter(_YAW_RAD), 0.15 * self.strength, np.nan),
            velocity_mps=agents.velocity_mps + error_mps + (0.0 if self.ego_speed else np.nan),
            relative_velocity_mps=agents.relative_velocity_mps + error_mps,
            velocity_std_mps=np.fmax(agents.velocity_std_mps, 1.5 * self.strength * std_mps[:, 0]),
        )
        agents = self._misread(agents)
        ego = EgoState(
            frame.ego.speed_mps if self.ego_speed else np.nan,
            frame.ego.yaw_rate_radps if self.ego_speed and self.ego_yaw_rate else np.nan,
        )
        kept = np.flatnonzero(rng.random(count) >= _DROP_OUT * self.strength)
        return agents[kept], ego, frame.intention if self.intention else None, kept

    def _misread(self, agents: Agents) -> Agents:
        """A lamp that is turned away mostly shows no colour, and a few seem to face us."""
        if not self.unread_signals:
            return agents
        colour_luck, facing_luck = np.random.default_rng(self.seed).random((2, 256))[
            :, agents.track % 256
        ]
        away = agents.facing == Answer.NO
        no_colour = colour_luck < np.where(away, 0.75, self.unread_signals / 2)
        no_colour &= agents.is_a(AgentClass.TRAFFIC_LIGHT)
        unsure = facing_luck < np.where(no_colour, 0.75, self.unread_signals)
        fooled = away & ~no_colour & (facing_luck > 0.85)
        facing = np.select([unsure, fooled], [Answer.UNKNOWN, Answer.YES], agents.facing)
        return replace(agents, light=agents.light * ~no_colour, facing=facing)
