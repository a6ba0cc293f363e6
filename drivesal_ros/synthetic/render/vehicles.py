"""Cars, trucks and buses. Each stands on z = 0 and points along x."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.vocabulary import AgentClass, Colour, Subtype
from drivesal_ros.synthetic.render.mesh import Mesh, blob, boxes, grid, join, paint, sheet, tube
from drivesal_ros.synthetic.render.paints import GLASS, PLASTIC, RGB, RUBBER, STEEL, WHITE
from drivesal_ros.synthetic.script import Look

_HEADLAMP = paint((225, 230, 235), gloss=0.3, glow=0.35)
_WHEEL_RADIUS_M = 0.335


@dataclass(frozen=True)
class _Outline:
    """A car from the side. Places along it run from -1 at the tail to 1 at the nose."""

    cabin: tuple[float, float, float, float]  # foot and top of the rear window, then windscreen
    side_windows: tuple[tuple[float, float], ...]
    belt_m: float  # height of the windows' lower edge


_OUTLINES = {
    Subtype.SEDAN: _Outline((-0.76, -0.44, 0.1, 0.46), ((-0.56, -0.16), (-0.12, 0.38)), 0.95),
    Subtype.SUV: _Outline(
        (-0.96, -0.8, 0.14, 0.46), ((-0.78, -0.54), (-0.48, -0.12), (-0.08, 0.38)), 1.08
    ),
    Subtype.VAN: _Outline(
        (-0.98, -0.92, 0.42, 0.7), ((-0.84, -0.38), (-0.32, 0.14), (0.2, 0.62)), 1.22
    ),
    Subtype.PICKUP: _Outline((-0.34, -0.28, 0.22, 0.48), ((-0.24, 0.02), (0.06, 0.42)), 1.16),
}


@lru_cache(maxsize=64)
def vehicle(kind: AgentClass, subtype: Subtype, colour: Colour, braking: bool) -> Mesh:
    """A vehicle of its class's or subtype's usual size."""
    size_m = Look(kind, subtype=subtype).size_m
    body = paint(RGB[colour], gloss=0.045)
    lamp = paint((255, 30, 22), glow=1.3) if braking else paint((150, 12, 14), 0.05, glow=0.15)
    if kind is AgentClass.CAR:
        half = _car(size_m, _OUTLINES.get(subtype, _OUTLINES[Subtype.SEDAN]), body, lamp)
    else:
        half = (_bus if kind is AgentClass.BUS else _truck)(size_m, body, lamp)
    return half.with_mirror_image()


def _car(size_m: Floats, outline: _Outline, body: Floats, lamp: Floats) -> Mesh:
    end_m, side_m, belt_m = size_m[0] / 2, size_m[1] / 2, outline.belt_m
    axles_m = np.array([-0.6, 0.62]) * end_m
    pillars_m = np.array([-0.3, 0.08]) * end_m
    parts = [
        _shell(size_m, outline, axles_m, body),
        boxes([0, 0.3, 0.42], [1.8 * end_m, 2 * side_m - 1.1, 0.46], RUBBER),
        *(_wheel(x_m, side_m, _WHEEL_RADIUS_M) for x_m in axles_m),
        blob([end_m - 0.17, side_m - 0.3, belt_m - 0.27], [0.34, 0.44, 0.14], _HEADLAMP, 0.6),
        blob([end_m - 0.03, 0, belt_m - 0.31], [0.1, 0.8, 0.17], PLASTIC, 0.4),
        blob([end_m - 0.04, 0, 0.35], [0.12, 1.25, 0.16], PLASTIC, 0.4),
        blob([0.13 - end_m, side_m - 0.29, belt_m - 0.16], [0.32, 0.46, 0.15], lamp, 0.45),
        blob([0.14 - end_m, 0, 0.33], [0.34, 2 * side_m - 0.2, 0.2], PLASTIC, 0.4),
        blob(
            [outline.cabin[3] * end_m - 0.3, side_m + 0.03, belt_m + 0.07], [0.1, 0.2, 0.13], body
        ),
        boxes(grid(pillars_m - 0.25, side_m - 0.02, belt_m - 0.13), [0.18, 0.04, 0.03], STEEL),
        _plate(end_m + 0.03, 0.47),
        _plate(-end_m - 0.01, belt_m - 0.3),
    ]
    return join(parts)


def _shell(size_m: Floats, outline: _Outline, axles_m: Floats, body: Floats) -> Mesh:
    """The left half of the body: cross-sections from tail to nose, each from sill to roof."""
    place = np.concatenate([[-1, -1, -0.995], np.linspace(-0.98, 0.98, 99), [0.995, 1, 1]])
    x_m = place * size_m[0] / 2
    side_m = size_m[1] / 2 * (1 - 0.07 * place**4 - 0.15 * place**24)
    side_m[[0, -1]] = 0
    drop_m = (
        np.interp(place, [-1, -0.97, -0.8, 0.45, 0.8, 0.95, 1], [10, 2, 0, 2, 10, 18, 27]) / 100
    )
    belt_m = outline.belt_m - drop_m
    rise = np.interp(place, outline.cabin, [0, 1, 1, 0])
    rise = np.convolve(np.pad(rise, 2, "edge"), np.array([1, 2, 3, 2, 1]) / 9, "valid")
    crown = 1 - 0.25 * (place - np.mean(outline.cabin[1:3])) ** 2
    top_m = belt_m + 0.04 + rise * crown * (size_m[2] - belt_m - 0.04)
    from_axle_m = np.abs(x_m[:, None] - axles_m).min(axis=1)
    arch_m = np.sqrt((0.4**2 - from_axle_m**2).clip(min=0))
    sill_m = np.where(arch_m > 0, _WHEEL_RADIUS_M + arch_m, 0.2 + 0.08 * place**8)
    section = [
        (0.94, sill_m),
        (0.99, np.maximum(sill_m, 0.3) + 0.01),
        (1.0, np.maximum(sill_m + 0.02, 0.58 * belt_m)),
        (0.99, np.maximum(sill_m + 0.03, belt_m - 0.12)),
        (0.945, belt_m),
        (0.92 - 0.14 * rise, top_m - 0.03 - 0.05 * rise),
        (0.86 - 0.16 * rise, top_m - 0.015 - 0.01 * rise),
        (0.4, top_m),
        (0.0, top_m + 0.005),
    ]
    net = np.stack([np.column_stack([x_m, side_m * y, z_m]) for y, z_m in section], axis=1)

    middle = (place[1:] + place[:-1]) / 2
    paints = np.tile(body, (len(middle), len(section) - 1, 1))
    paints[:, 0] = PLASTIC
    for rear, front in outline.side_windows:
        paints[(middle > rear) & (middle < front), 4] = GLASS
    for rear, front in (outline.cabin[:2], outline.cabin[2:]):
        paints[(middle > rear) & (middle < front), 6:] = GLASS
    return sheet(net, paints)


def _truck(size_m: Floats, body: Floats, lamp: Floats) -> Mesh:
    end_m, side_m, height_m = size_m[0] / 2, size_m[1] / 2, size_m[2]
    hold_m = [2 * end_m - 2.0, 2 * side_m, height_m - 1.0]
    parts = [
        boxes([-1.0, 0, height_m / 2 + 0.5], hold_m, body),
        boxes(grid(-end_m - 0.01, [0, 0.5], height_m / 2 + 0.5), [0.03, 0.04, hold_m[2]], STEEL),
        blob([end_m - 0.95, 0, 1.5], [1.9, 2 * side_m - 0.15, 2.1], body, 0.15),
        blob([end_m - 0.6, 0, 1.95], [1.24, 2 * side_m - 0.4, 0.75], GLASS, 0.15),
        blob([end_m - 0.8, 0, 1.95], [0.95, 2 * side_m - 0.1, 0.65], GLASS, 0.15),
        boxes([end_m, 0, 1.1], [0.04, 1.2, 0.45], PLASTIC),
    ]
    return join([*parts, _chassis(size_m, lamp)])


def _bus(size_m: Floats, body: Floats, lamp: Floats) -> Mesh:
    end_m, side_m, height_m = size_m[0] / 2, size_m[1] / 2, size_m[2]
    panes = grid(np.arange(1.1 - end_m, end_m - 0.7, 1.55), side_m - 0.01, 2.1)
    parts = [
        boxes([0, 0, height_m / 2 + 0.15], [2 * end_m, 2 * side_m - 0.04, height_m - 0.5], body),
        blob([0, 0, height_m - 0.12], [2 * end_m, 2 * side_m, 0.24], WHITE, 0.3),
        boxes(panes, [1.42, 0, 1.15], GLASS),
        boxes([end_m + 0.01, 0, 2.0], [0, 2 * side_m - 0.25, 1.6], GLASS),
        boxes([-end_m - 0.01, 0, 2.35], [0, 2 * side_m - 0.5, 0.8], GLASS),
        boxes([end_m + 0.02, 0, 2.65], [0, 1.4, 0.16], paint((255, 170, 30), glow=0.8)),
    ]
    return join([*parts, _chassis(size_m, lamp)])


def _chassis(size_m: Floats, lamp: Floats) -> Mesh:
    end_m, side_m = size_m[0] / 2, size_m[1] / 2
    parts = [
        boxes([0, 0, 0.68], [2 * end_m - 0.1, 2 * side_m - 0.7, 0.65], RUBBER),
        boxes(grid([-end_m, end_m], 0, 0.52), [0.12, 2 * side_m - 0.1, 0.24], PLASTIC),
        *(_wheel(x_m, side_m + 0.02, 0.5) for x_m in (-0.55 * end_m, 0.7 * end_m)),
        blob([end_m - 0.02, side_m - 0.35, 0.85], [0.12, 0.36, 0.2], _HEADLAMP, 0.4),
        blob([-end_m, side_m - 0.25, 0.85], [0.1, 0.32, 0.2], lamp, 0.4),
        boxes([end_m - 0.2, side_m + 0.1, 2.1], [0.08, 0.18, 0.4], PLASTIC),
        _plate(end_m + 0.07, 0.52),
        _plate(-end_m - 0.07, 0.52),
    ]
    return join(parts)


def _wheel(x_m: float, side_m: float, radius_m: float) -> Mesh:
    axle_m = grid(x_m, side_m - np.array([0.26, 0.05, 0.02]), radius_m)
    hub_m = np.array([x_m, side_m - 0.012, radius_m])
    angle = np.linspace(0, 2 * np.pi, 21)
    rim_m = hub_m + 0.64 * radius_m * np.column_stack([np.sin(angle), 0 * angle, np.cos(angle)])
    return join(
        [
            tube(axle_m, radius_m * np.array([1, 1, 0.9]), RUBBER, sides=20),
            tube(rim_m, 0.016, STEEL, sides=4),
            *(tube([hub_m, end_m], [0.04, 0.022], STEEL, sides=4) for end_m in rim_m[:-1:4]),
        ]
    )


def _plate(x_m: float, z_m: float) -> Mesh:
    letters = boxes(grid(x_m, [0.04, 0.11, 0.18], z_m), [0.024, 0.04, 0.07], PLASTIC)
    return join([boxes([x_m, 0, z_m], [0.02, 0.5, 0.12], WHITE), letters])
