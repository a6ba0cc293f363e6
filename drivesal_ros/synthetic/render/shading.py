"""Daylight: the colour that arrives along a ray."""

from functools import cache

import cv2
import numpy as np

from drivesal_ros.scene.arrays import Floats, Pixels
from drivesal_ros.synthetic.render.mesh import GLOSS, GLOW, GRAIN, unit
from drivesal_ros.synthetic.render.world import World

_TO_SUN = unit(np.array([-0.5, 0.36, 0.8], np.float32))
_SUNLIGHT = np.array([1.12, 1.02, 0.86], np.float32)
_SKYLIGHT = np.array([0.34, 0.39, 0.48], np.float32)
_GROUNDLIGHT = np.array([0.25, 0.23, 0.2], np.float32)
_HORIZON = np.array([0.72, 0.82, 0.95], np.float32)
_ZENITH = np.array([0.13, 0.31, 0.78], np.float32)
_HAZE_M = 900.0
_NOISE_PX = 512
_SHADE_CELL_M, _SHADE_PX = 0.1, 1200


class Daylight:
    """Sun with shadows, sky, one reflection, and the dimness under and round each actor."""

    def __init__(self, world: World, eye_m: Floats, footprints_m: Floats) -> None:
        self._world, self._eye_m = world, eye_m.astype(np.float32)
        self._shade_corner_m = self._eye_m[:2] - _SHADE_CELL_M * _SHADE_PX / 2
        shade = np.zeros((_SHADE_PX, _SHADE_PX), np.uint8)
        for outline in (footprints_m - self._shade_corner_m) / _SHADE_CELL_M:
            cv2.fillConvexPoly(shade, (16 * outline).astype(np.int32), (255,), cv2.LINE_AA, 4)
        self._shade = cv2.GaussianBlur(shade, (0, 0), 2.5).astype(np.float32) / 255

    def pixels(self, directions: Floats) -> Pixels:
        """The sRGB colours (N, 3) that the eye sees in unit directions (N, 3)."""
        light = self._light(np.broadcast_to(self._eye_m, directions.shape), directions, True)
        return _tone_curve()[(light * 1024).clip(0, 4095).astype(np.int16)]

    def _light(self, origins_m: Floats, directions: Floats, mirrors: bool) -> Floats:
        hits, mesh = self._world.cast(origins_m, directions), self._world.mesh
        light = np.empty_like(directions)
        missed, hit = np.flatnonzero(hits.triangle < 0), np.flatnonzero(hits.triangle >= 0)
        light[missed] = _sky(directions[missed])
        triangle, distance_m, rays = (
            hits.triangle[hit],
            hits.distance_m[hit],
            directions.take(hit, 0),
        )
        points_m = origins_m[hit] + rays * distance_m[:, None]
        u, v = hits.u[hit], hits.v[hit]
        weights = np.column_stack([1 - u - v, u, v])
        normals = unit(np.einsum("nc,nci->ni", weights, mesh.normals.take(triangle, 0)))
        towards = np.einsum("ni,ni->n", normals, rays)
        normals *= -np.sign(towards)[:, None]
        points_m += 0.015 * normals
        paints = mesh.paints.take(triangle, 0)

        sun = (normals @ _TO_SUN).clip(min=0)
        lit = np.flatnonzero(sun)
        sun[lit] *= self._world.is_open(points_m.take(lit, 0), _TO_SUN)
        up = 0.5 + 0.5 * normals[:, 2]
        shade = _sample(self._shade, (points_m[:, :2] - self._shade_corner_m) / _SHADE_CELL_M)
        openness = 1 - 0.92 * shade * (1 - points_m[:, 2] / 0.7).clip(0, 1)
        sources = np.column_stack([sun, up * openness, (1 - up) * openness, paints[:, GLOW]])
        sources *= (1 + paints[:, GRAIN] * _grain(points_m, distance_m))[:, None]
        colours = np.stack([_SUNLIGHT, _SKYLIGHT, _GROUNDLIGHT, np.ones(3, np.float32)])
        surface = paints[:, :3] * (sources @ colours)

        shiny = np.flatnonzero(paints[:, GLOSS] * mirrors)
        if len(shiny):
            slant, gloss = np.abs(towards[shiny, None]), paints[shiny, GLOSS, None]
            bounced = rays[shiny] + 2 * slant * normals[shiny]
            share = gloss + np.minimum(8 * gloss, 0.55) * (1 - slant) ** 5
            seen = self._light(points_m[shiny], bounced, False)
            glint = (bounced @ _TO_SUN).clip(min=0.5) ** 80 * (sun[shiny] > 0)
            surface[shiny] += share * (seen + 14 * glint[:, None] - surface[shiny])
        haze = (distance_m / (distance_m + _HAZE_M))[:, None] ** 1.3
        light[hit] = surface + haze * (_HORIZON - surface)
        return light


def _sky(directions: Floats) -> Floats:
    up = directions[:, 2:].clip(min=0)
    clear = _ZENITH + (_HORIZON - _ZENITH) * np.exp(-5 * up)
    cloud = (_noise_at(55 * directions[:, :2] / (up + 0.15)) * 0.7 - 0.2).clip(0, 1)
    return clear + cloud[:, None] * (1.05 - clear)


def _grain(points_m: Floats, distance_m: Floats) -> Floats:
    """Stains, and close by a finer texture, fixed to the world."""
    flat_m = points_m[:, :2] + points_m[:, 2:] * np.array([0.7, -0.9], np.float32)
    fine = _noise_at(260 * flat_m) / (1 + distance_m / 6)
    return 0.35 * _noise_at(9 * flat_m) + fine


def _noise_at(places_px: Floats) -> Floats:
    within_px = places_px - np.floor(places_px / _NOISE_PX) * _NOISE_PX
    return _sample(_noise(), within_px, cv2.BORDER_WRAP)


def _sample(texture: Floats, places_px: Floats, border: int = cv2.BORDER_CONSTANT) -> Floats:
    if not len(places_px):
        return np.zeros(0, np.float32)
    across_px, down_px = np.ascontiguousarray(places_px.T)[:, None]
    values = cv2.remap(texture, across_px, down_px, cv2.INTER_LINEAR, borderMode=border)
    return np.asarray(values[0], np.float32)


@cache
def _noise() -> Floats:
    """A tile of fractal noise with unit variance."""
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(_NOISE_PX)] * 2))
    white = np.random.default_rng(0).normal(size=frequency.shape)
    noise = np.fft.ifft2(np.fft.fft2(white) / (frequency + 0.006) ** 1.7).real
    return ((noise - noise.mean()) / noise.std()).astype(np.float32)


@cache
def _tone_curve() -> Pixels:
    light = np.arange(4096) / 1024
    return (255 * np.tanh(1.15 * light) ** (1 / 2.2)).round().astype(np.uint8)
