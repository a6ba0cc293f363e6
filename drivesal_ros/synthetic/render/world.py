"""A scenario at one instant, as triangles that rays can hit."""

from dataclasses import dataclass

import numpy as np

from drivesal_ros.errors import DrivesalError
from drivesal_ros.scene.arrays import Floats, Ints
from drivesal_ros.scene.vocabulary import (
    RIDERS,
    SIGNALS,
    VEHICLES,
    AgentClass,
    Colour,
    Light,
    Subtype,
)
from drivesal_ros.synthetic.render import people, signals, vehicles
from drivesal_ros.synthetic.render.mesh import Mesh, blob, join, paint
from drivesal_ros.synthetic.render.paints import RGB
from drivesal_ros.synthetic.scenario import Scenario
from drivesal_ros.synthetic.script import Look


@dataclass(frozen=True)
class Hits:
    """Where N rays end. One that hits nothing has triangle -1."""

    triangle: Ints
    distance_m: Floats
    u: Floats  # the weights of the triangle's second and third corners
    v: Floats


class World:
    """The town with the actors of some rows of the cast, in world coordinates."""

    def __init__(self, town: Mesh, scenario: Scenario, time_s: float, rows: Ints) -> None:
        try:
            from embreex.mesh_construction import TriangleMesh
            from embreex.rtcore_scene import EmbreeScene
        except ImportError as error:
            raise DrivesalError(
                "Rendering a generated drive needs embreex, which is built for x86-64."
            ) from error
        self.actors = _actors(scenario, time_s, rows)
        parts = [town, *self.actors]
        self.mesh = join(parts)
        self.owners = np.repeat(np.arange(-1, len(rows)), [len(part.paints) for part in parts])
        self._scene = EmbreeScene()
        TriangleMesh(self._scene, self.mesh.corners_m)

    def cast(self, origins_m: Floats, directions: Floats) -> Hits:
        """Follow unit directions (N, 3) from one origin or from N."""
        found = self._scene.run(*_rays(origins_m, directions), output=1)
        return Hits(found["primID"], found["tfar"], found["u"], found["v"])

    def is_open(self, origins_m: Floats, direction: Floats) -> Floats:
        """1 for each origin (N, 3) that sees the sky in a direction, else 0."""
        return (self._scene.run(*_rays(origins_m, direction), query="OCCLUDED") < 0).astype("f4")


def _rays(origins_m: Floats, directions: Floats) -> list[Floats]:
    return [np.array(a, np.float32, order="C") for a in np.broadcast_arrays(origins_m, directions)]


def _actors(scenario: Scenario, time_s: float, rows: Ints) -> list[Mesh]:
    agents, poses = scenario.truth(time_s).agents, scenario.actor_poses(time_s)
    gone_m = np.linalg.norm(poses[:, :2] - scenario.poses[0, :, :2], axis=1)
    moving = np.linalg.norm(agents.velocity_mps, axis=1) > 0.1
    braking = scenario.driven & (~moving | (scenario.accelerations_mps2(time_s) < -0.5))
    meshes = []
    for row in rows:
        kind, subtype = AgentClass(agents.kind[row]), Subtype(agents.subtype[row])
        colours = Colour(agents.colour[row]), Colour(agents.lower_colour[row])
        if kind in VEHICLES:
            mesh = vehicles.vehicle(kind, subtype, colours[0], bool(braking[row]))
        elif kind in RIDERS:
            mesh = people.rider(*colours, row, gone_m[row], kind is AgentClass.MOTORCYCLIST)
        elif kind is AgentClass.PEDESTRIAN:
            mesh = people.pedestrian(*colours, row, gone_m[row], moving[row])
        elif kind is AgentClass.TRAFFIC_LIGHT:
            mesh = signals.traffic_light(Light(agents.light[row]))
        elif kind is AgentClass.STOP_SIGN:
            mesh = signals.stop_sign()
        else:
            mesh = blob([0, 0, 0.5], [1, 1, 1], paint(RGB[colours[0]], grain=0.3), 0.15)
        mesh = mesh.scaled(agents.size_m[row] / Look(kind, subtype=subtype).size_m)
        raised = kind in SIGNALS
        x_m, y_m, yaw_rad = poses[row]
        meshes.append(mesh.placed(x_m, y_m, yaw_rad, agents.position_m[row, 2] * raised))
    return meshes
