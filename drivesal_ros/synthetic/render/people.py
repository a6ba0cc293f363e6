"""Pedestrians and riders. Each stands on z = 0 and points along x."""

import numpy as np

from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.vocabulary import Colour
from drivesal_ros.synthetic.render.mesh import Mesh, blob, join, paint, tube
from drivesal_ros.synthetic.render.paints import PLASTIC, RGB, RUBBER, STEEL

_SKINS = [(224, 172, 140), (150, 100, 72), (205, 155, 115)]
_HAIR = paint((48, 34, 26), grain=0.3)
_STRIDE_M = 1.45  # two steps


def pedestrian(top: Colour, lower: Colour, who: int, gone_m: float, walking: bool) -> Mesh:
    """An adult, whose limbs swing with the distance gone."""
    hip_m, neck_m = np.array([0, 0, 0.92]), np.array([0.03, 0, 1.46])
    legs, arms = [], []
    for side in (1, -1):
        phase = 2 * np.pi * gone_m / _STRIDE_M + who + (side > 0) * np.pi
        # The limbs never quite line up, as they would in a doll.
        swing = 0.38 * np.sin(phase) * walking + 0.07 * side
        bend = 0.1 + 0.65 * max(np.cos(phase + 0.6), 0) * walking
        legs.append(_joints(hip_m + np.array([0, 0.09 * side, 0]), 0.43, swing + 0.08, -bend))
        arms.append(_joints(neck_m + np.array([0, 0.22 * side, -0.07]), 0.28, -swing, 0.45))
    return _figure(hip_m, neck_m, legs, arms, top, lower, who)


def rider(top: Colour, lower: Colour, who: int, gone_m: float, motor: bool) -> Mesh:
    """A cyclist, who pedals with the distance gone, or a motorcyclist."""
    hip_m, neck_m = np.array([-0.22, 0, 0.98]), np.array([0.06, 0, 1.44])
    legs, arms = [], []
    for side in (1, -1):
        phase = gone_m * 1.5 * (not motor) + (side > 0) * np.pi * (not motor)
        foot_m = np.array([0.16 * np.cos(phase) - 0.08, 0.17 * side, 0.38 - 0.16 * np.sin(phase)])
        knee_m = (hip_m + foot_m) / 2 + [0.25, 0.1 * side, 0.08]
        legs.append(np.array([hip_m + np.array([0, 0.09 * side, 0]), knee_m, foot_m]))
        arms.append(
            np.array([[0.03, 0.2, 1.38], [0.2, 0.27, 1.17], [0.42, 0.26, 1.04]]) * [1, side, 1]
        )
    helmet = blob(neck_m + np.array([0.01, 0, 0.2]), [0.27, 0.22, 0.26 if motor else 0.15], STEEL)
    return join([_figure(hip_m, neck_m, legs, arms, top, lower, who), helmet, _two_wheeler(motor)])


def _joints(root_m: Floats, bone_m: float, swing_rad: float, bend_rad: float) -> Floats:
    angle = np.array([swing_rad, swing_rad + bend_rad])
    bones_m = bone_m * np.column_stack([np.sin(angle), [0, 0], -np.cos(angle)])
    return np.vstack([root_m, bones_m]).cumsum(axis=0)


def _figure(
    hip_m: Floats,
    neck_m: Floats,
    legs: list[Floats],
    arms: list[Floats],
    top: Colour,
    lower: Colour,
    who: int,
) -> Mesh:
    skin = paint(_SKINS[who % len(_SKINS)])
    shirt, trousers = paint(RGB[top], grain=0.25), paint(0.75 * np.array(RGB[lower]), grain=0.3)
    spine_m = hip_m + np.array([-0.08, 0.3, 0.65, 0.88, 1.0])[:, None] * (neck_m - hip_m)
    head_m = neck_m + np.array([0.02, 0, 0.145])
    parts = [
        tube(spine_m, [0.125, 0.113, 0.13, 0.125, 0.05], shirt).scaled([1, 1.55, 1]),
        blob(hip_m - np.array([0.01, 0, 0.04]), [0.24, 0.35, 0.26], trousers),
        tube([neck_m - np.array([0, 0, 0.03]), head_m], 0.048, skin),
        blob(head_m, [0.19, 0.155, 0.23], skin),
        blob(head_m + np.array([-0.025, 0, 0.035]), [0.2, 0.172, 0.185], _HAIR),
        blob(head_m + np.array([0.095, 0, -0.01]), [0.04, 0.03, 0.05], skin),
    ]
    for leg_m, arm_m in zip(legs, arms, strict=True):
        parts += [
            tube(leg_m, [0.092, 0.066, 0.048], trousers),
            blob(leg_m[2] + [0.05, 0, -0.025], [0.27, 0.1, 0.1], PLASTIC, 0.7),
            blob(arm_m[0], [0.125, 0.125, 0.12], shirt),
            tube(arm_m, [0.058, 0.048, 0.037], shirt),
            blob(arm_m[2] + 0.15 * (arm_m[2] - arm_m[1]), [0.085, 0.055, 0.12], skin),
        ]
    return join(parts)


def _two_wheeler(motor: bool) -> Mesh:
    frame = paint((30, 60, 80), gloss=0.05)
    reach_m, tyre_m = (0.7, 0.075) if motor else (0.53, 0.025)
    rear_m, front_m = [-reach_m, 0, 0.34], [reach_m, 0, 0.34]
    crank_m, saddle_m, stem_m = [-0.08, 0, 0.3], [-0.24, 0, 0.86], [0.38, 0, 0.88]
    bars = [
        *((rear_m, end_m) for end_m in (crank_m, saddle_m)),
        *((stem_m, end_m) for end_m in (crank_m, saddle_m, front_m, [0.4, 0, 1.02])),
        (crank_m, saddle_m),
        ([0.42, -0.3, 1.02], [0.42, 0.3, 1.02]),
    ]
    parts = [tube(bar, 0.022, frame, sides=5) for bar in bars]
    angle = np.linspace(0, 2 * np.pi, 21)
    rim_m = (0.34 - tyre_m) * np.column_stack([np.sin(angle), 0 * angle, np.cos(angle)])
    for hub_m in np.array([rear_m, front_m]):
        parts.append(tube(hub_m + rim_m, tyre_m, RUBBER, sides=6))
        parts += [tube([hub_m - end_m, hub_m + end_m], 0.005, STEEL, 3) for end_m in rim_m[:10:2]]
    if motor:
        parts += [
            blob([0, 0, 0.48], [0.75, 0.36, 0.45], STEEL, 0.5),
            blob([0.25, 0, 0.82], [0.7, 0.36, 0.32], frame),
            blob([-0.5, 0, 0.8], [0.95, 0.3, 0.18], PLASTIC, 0.6),
            blob([-0.97, 0, 0.8], [0.06, 0.16, 0.08], paint((220, 20, 20), glow=0.6)),
        ]
    return join(parts)
