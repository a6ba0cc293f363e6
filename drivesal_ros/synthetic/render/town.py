"""What never moves: roads, pavements, buildings, trees and poles."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from drivesal_ros.scene.arrays import Floats
from drivesal_ros.scene.vocabulary import SIGNALS
from drivesal_ros.synthetic.junction import CROSSING_WIDTH_M, PAVEMENT_M, Arm, Junction
from drivesal_ros.synthetic.render.mesh import (
    Mesh,
    blob,
    boxes,
    grid,
    join,
    paint,
    polygon,
    triangles,
    tube,
    unit,
)
from drivesal_ros.synthetic.render.paints import POLE, WHITE
from drivesal_ros.synthetic.scenario import Scenario

_ASPHALT = paint((104, 104, 107), grain=0.22)
_MARKING = paint((226, 226, 220), grain=0.25)
_PAVING = paint((178, 172, 162), grain=0.2)
_JOINT = paint((156, 150, 140))
_KERB = paint((196, 194, 188), grain=0.3)
_GRASS = paint((98, 128, 62), grain=0.5)
_BARK = paint((84, 68, 54), grain=0.6)
_WINDOW = paint((34, 44, 54), gloss=0.2)
_SHOP_WINDOW = paint((66, 78, 88), grain=0.3)  # a detector would find cars in a mirror
_WALLS = [(206, 186, 156), (158, 118, 98), (218, 212, 200), (190, 164, 130), (158, 166, 172)]
_AWNINGS = [(44, 84, 72), (52, 66, 98), (120, 96, 70)]
_SET_BACK_M = 6.0  # from the kerb to the buildings
_STOREY_M = 3.2
_PIECE_M = 4.0  # long things come in pieces, so that they can follow a bend
_CORNER_M = 2.5
_OVERHEAD_M = 4.0  # a signal above this hangs over the road


def town(scenario: Scenario, seed: int) -> Mesh:
    """The surroundings of a scenario, in world coordinates."""
    junction, rng = scenario.junction, np.random.default_rng(seed)
    lengths_m = {Arm.OURS: 20 - scenario.ego_along_m[0], Arm.OPPOSITE: 130.0}
    parts = [boxes([0, 0, 0], [1500, 1500, 0], _ASPHALT), *_signal_poles(scenario)]
    for arm in Arm:
        length_m = max(lengths_m.get(arm, 75.0), 45.0)
        street = _street(junction, arm, length_m).placed(0, 0, arm.heading_rad)
        bent_m = junction.bend(street.corners_m)
        bent_m[..., 2] = street.corners_m[..., 2]
        parts.append(replace(street, corners_m=bent_m))
        for mesh, x_m, y_m, yaw_rad in _roadside(junction, arm, length_m, rng):
            pose = np.append(arm.to_world(np.array([x_m, y_m])), yaw_rad + arm.heading_rad)
            parts.append(mesh.placed(*junction.bend(pose)))
    return join(parts)


def _street(junction: Junction, arm: Arm, length_m: float) -> Mesh:
    """One arm in its own frame, with the corner on its right."""
    kerb_m, mouth_m = junction.kerb_m(arm), junction.kerb_m(arm.next)
    pieces_m = -np.arange(mouth_m + _CORNER_M + _PIECE_M / 2, length_m, _PIECE_M)
    sides = np.array([-1, 1])
    slabs_m = grid(
        np.concatenate([pieces_m - 1, pieces_m + 1]),
        np.outer(sides, kerb_m + np.array([0.25, 0.75]) * PAVEMENT_M),
        0.02 + 0.002 * (arm % 2),
    )
    verges_m = grid(pieces_m[pieces_m < -mouth_m - 5], sides * (kerb_m + PAVEMENT_M + 15), 0.012)
    parts = [
        _markings(junction, arm, length_m),
        _corner(mouth_m, kerb_m),
        boxes(grid(pieces_m, sides * kerb_m, 0.05), [_PIECE_M - 0.02, 0.2, 0.12], _KERB),
        boxes(slabs_m, [1.98, PAVEMENT_M / 2 - 0.02, 0], _PAVING),
        boxes(verges_m + np.array([0, 0, 0.002 * (arm % 2)]), [_PIECE_M + 0.6, 30, 0], _GRASS),
        boxes(
            grid(pieces_m, sides * (kerb_m + PAVEMENT_M / 2), 0.008),
            [_PIECE_M, PAVEMENT_M, 0],
            _JOINT,
        ),
    ]
    return join(parts)


def _roadside(
    junction: Junction, arm: Arm, length_m: float, rng: np.random.Generator
) -> Iterator[tuple[Mesh, float, float, float]]:
    """Buildings, trees and lamp posts, each with its pose in the arm's frame."""
    kerb_m, mouth_m = junction.kerb_m(arm), junction.kerb_m(arm.next)
    if arm is not Arm.OURS:
        yield _building(40, 5, rng), -length_m - 4, 0, -np.pi / 2
    for side in (-1, 1):
        yaw_rad = np.pi * (side > 0)
        # The corner plots belong to our road, and the side road's buildings begin behind them.
        x_m = -mouth_m - _SET_BACK_M - 13 * (arm % 2)
        while x_m > -length_m:
            width_m, y_m = rng.uniform(11, 19), side * (kerb_m + _SET_BACK_M + rng.uniform())
            yield _building(width_m, int(rng.integers(2, 5)), rng), x_m - width_m / 2, y_m, yaw_rad
            x_m -= width_m + rng.choice([0, 0, 4])
        for x_m in -np.arange(mouth_m + 12, length_m, 17):
            yield _tree(rng), x_m + rng.uniform(-2, 2), side * (kerb_m + PAVEMENT_M + 0.4), 0
            yield _lamp_post(), x_m - 8, side * (kerb_m + 0.4), yaw_rad


def _markings(junction: Junction, arm: Arm, length_m: float) -> Mesh:
    line_m, kerb_m = junction.stop_line_m(arm), junction.kerb_m(arm)
    edges_m = np.arange(1, junction.lanes_of(arm) + 1) * junction.lane_width_m
    pieces_m = np.arange(line_m - _PIECE_M / 2, -length_m, -_PIECE_M)
    stripes_m = np.arange(0.5, kerb_m - 0.4, 1.0)
    z_m = 0.004
    marks = [
        (grid(pieces_m, [-0.12, 0.12, -edges_m[-1], edges_m[-1]], z_m), [_PIECE_M, 0.11, 0]),
        (grid(pieces_m[::2], [*edges_m[:-1], *-edges_m[:-1]], z_m), [3.0, 0.12, 0]),
        (grid(line_m, -edges_m[-1] / 2, z_m + 0.001), [0.4, edges_m[-1], 0]),
        (
            grid(junction.crossing_m(arm), [*stripes_m, *-stripes_m], z_m),
            [CROSSING_WIDTH_M, 0.5, 0],
        ),
    ]
    return join([boxes(centres, size, _MARKING) for centres, size in marks if len(centres)])


def _corner(mouth_m: float, kerb_m: float) -> Mesh:
    angle = np.linspace(0, np.pi / 2, 7)
    arc_m = _CORNER_M * np.column_stack([np.sin(angle) - 1, np.cos(angle) - 1, 0 * angle])
    back_m = _SET_BACK_M + 1
    outline_m = [*arc_m, [0, -back_m, 0], [-back_m, -back_m, 0], [-back_m, 0, 0]]
    corner = join([polygon(outline_m, _PAVING), tube(arc_m, 0.1, _KERB, sides=6)])
    return corner.placed(-mouth_m, -kerb_m, z_m=0.017)


def _building(width_m: float, storeys: int, rng: np.random.Generator) -> Mesh:
    """Its front is on y = 0 and faces y."""
    depth_m, height_m = 12.0, storeys * _STOREY_M + 1.0
    wall = paint(_WALLS[rng.integers(len(_WALLS))], grain=0.14)
    awning = paint(_AWNINGS[rng.integers(len(_AWNINGS))])
    ledges_m = grid(0, -depth_m / 2, [0.1, _STOREY_M + 0.3, height_m])
    flank = _facade(depth_m, storeys, awning)
    parts = [
        boxes([0, -depth_m / 2, height_m / 2], [width_m, depth_m, height_m], wall),
        boxes(ledges_m, [width_m + 0.4, depth_m + 0.4, 0.3], _KERB),
        _facade(width_m, storeys, awning),
        *(flank.placed(side * width_m / 2, -depth_m / 2, -side * np.pi / 2) for side in (-1, 1)),
    ]
    return join(parts)


def _facade(width_m: float, storeys: int, awning: Floats) -> Mesh:
    bays = int(width_m / 2.7)
    x_m = (np.arange(bays) - (bays - 1) / 2) * width_m / bays
    z_m = np.arange(1, storeys) * _STOREY_M + 2.0
    parts = [
        boxes(grid(x_m, 0.02, z_m), [1.45, 0, 1.85], WHITE),
        boxes(grid([x_m - 0.33, x_m + 0.33], 0.04, z_m), [0.59, 0, 1.66], _WINDOW),
        boxes(grid(x_m, 0.1, z_m - 0.93), [1.6, 0.2, 0], _KERB),
        boxes(grid(x_m, 0.02, 1.6), [2.3, 0, 2.3], awning),
        boxes(grid([x_m - 0.55, x_m + 0.55], 0.04, 1.6), [1.02, 0, 2.1], _SHOP_WINDOW),
        boxes([0, 0.3, 2.98], [width_m - 0.8, 0.6, 0.35], awning),
    ]
    return join(parts)


def _tree(rng: np.random.Generator, leaves: int = 1400) -> Mesh:
    height_m = rng.uniform(4.8, 6.2)
    clumps_m = unit(rng.normal(size=(14, 3))) * [1.2, 1.2, 1.5] + [0, 0, height_m]
    centres_m = clumps_m[rng.integers(14, size=leaves)] + 0.8 * unit(rng.normal(size=(leaves, 3)))
    paints = np.tile(paint((104, 142, 56), glow=0.05), (leaves, 1))
    paints[:, :3] *= rng.uniform(0.5, 1.3, (leaves, 1))
    foliage = triangles(centres_m[:, None] + rng.uniform(-0.24, 0.24, (leaves, 3, 3)), paints)
    trunk = tube(grid(0, 0, [0, 1, height_m]), [0.2, 0.15, 0.09], _BARK, sides=6)
    return join(
        [foliage, trunk, blob([0, 0, height_m], [1.8, 1.8, 2.4], paint((52, 78, 34), grain=0.8))]
    )


def _lamp_post() -> Mesh:
    path_m = np.array([[0, 0, 0], [0, 0, 7], [0, 0.4, 7.7], [0, 1.8, 7.9]])
    post = tube(path_m, [0.08, 0.05, 0.04, 0.04], POLE, sides=6)
    return join([post, boxes([0, 2.0, 7.88], [0.25, 0.7, 0.1], POLE)])


def _signal_poles(scenario: Scenario) -> list[Mesh]:
    poles, junction = [], scenario.junction
    for row in np.flatnonzero(scenario.cast.is_a(*SIGNALS)):
        x_m, y_m, yaw_rad = scenario.poses[0, row]
        z_m, behind_m = scenario.cast.position_m[row, 2], -scenario.cast.size_m[row, 0] / 2 - 0.03
        if z_m < _OVERHEAD_M:
            pole = tube(grid(behind_m, 0, [0, z_m]), 0.045, POLE)
        else:
            arm = Arm(round(yaw_rad / (np.pi / 2) + 2) % 4)
            kerb_m = junction.kerb_m(arm) + 0.6 - abs(x_m * np.sin(yaw_rad) - y_m * np.cos(yaw_rad))
            mast = tube(grid(behind_m, kerb_m, [0, z_m + 0.5]), [0.13, 0.09], POLE)
            pole = join([mast, tube(grid(behind_m, [0, kerb_m], z_m), [0.05, 0.08], POLE)])
        poles.append(pole.placed(x_m, y_m, yaw_rad))
    return poles
