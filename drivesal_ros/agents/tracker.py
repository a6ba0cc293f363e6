"""The life of tracks: predicted, matched, followed by LiDAR, begun, confirmed and forgotten."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from drivesal_ros.agents import belief, boxes, looks, modes
from drivesal_ros.agents import tracks as memory
from drivesal_ros.agents.association import associate, repeats, share_inside
from drivesal_ros.agents.segments import StandingPoints, find_points
from drivesal_ros.agents.sightings import IS_SIGNAL, IS_VEHICLE, Rows, place_by_image, sight
from drivesal_ros.scene.agents import MAX_AGENTS, Agents
from drivesal_ros.scene.arrays import Bools, Floats, Ints
from drivesal_ros.scene.camera import Camera
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.ground import Ground
from drivesal_ros.scene.transforms import box_corners
from drivesal_ros.scene.vocabulary import AgentClass
from drivesal_ros.settings.agents import AgentSettings

_REPORT_UNSEEN_S = 0.35
_TRUST_PER_DETECTION_S = 0.2  # how long each detection lets LiDAR alone carry a track
_KNOWN_VELOCITY_STD_MPS = 2.5
_FASTEST_MPS = np.array([70, 70, 45, 45, 70, 20, 12, 1, 1])  # by AgentClass; more is a fault
_PLAIN_BELIEF = 2.0  # one such detection is enough, if LiDAR does not gainsay it


@dataclass(frozen=True)
class Scene:
    """What the tracker needs of a frame, besides its sightings."""

    image_rgb: Tensor
    camera: Camera
    ground: Ground
    points: StandingPoints | None
    ego: EgoState
    interval_s: float
    since_detection_s: float  # since the detector last ran, which is 0 if it did on this frame
    cloud_age_s: float
    cloud_is_new: bool


class Tracker:
    """Tracks in the moving `base_link`. Ids are never used twice."""

    def __init__(self) -> None:
        self._next_id = 1
        self.reset()

    def reset(self) -> None:
        """Forget all tracks."""
        self.tracks: Rows = np.zeros(0, memory.TRACK)
        self._heading_rad = 0.0

    def predict(self, scene: Scene) -> None:
        """Carry the tracks, and their image boxes, to this frame."""
        tracks = self.tracks
        before_px = self._projected_px(scene.camera)
        modes.predict(tracks, scene.interval_s, scene.ego)
        turn_rad = float(np.nan_to_num(scene.ego.yaw_rate_radps)) * scene.interval_s
        self._heading_rad += turn_rad
        tracks["yaw_rad"] -= turn_rad
        for clock in ("age_s", "undetected_s", "unseen_s", "blind_s"):
            tracks[clock] += scene.interval_s
        after_px = self._projected_px(scene.camera)
        lens = scene.camera.lens
        moved_px = tracks["box_px"] + np.nan_to_num(after_px - before_px)
        moved_px = moved_px.clip(0, [lens.width_px, lens.height_px] * 2)
        stays = np.isfinite(after_px[:, 0]) | np.isnan(before_px[:, 0])
        stays &= (boxes.extents(moved_px) >= 1).all(axis=1)
        tracks["box_px"][stays] = moved_px[stays]
        # What was seen once at the border has no velocity yet, and may be on its way in.
        young = tracks["age_s"] <= scene.interval_s + scene.since_detection_s
        self.tracks = tracks[stays | young]

    def update(self, rows: Rows, obstacles: Rows, scene: Scene, settings: AgentSettings) -> None:
        """Take in the detector's sightings and LiDAR's own."""
        detections = len(rows)
        rows = self._with_obstacles(rows, obstacles, settings)
        track, row, agree = associate(self.tracks, rows)
        free = np.ones(len(rows), bool)
        free[row] = False
        wanted = rows["confidence"] >= settings.min_confidence
        wanted[detections:] = True
        new = np.flatnonzero(free & wanted & self._credible(rows, scene))
        new = new[: MAX_AGENTS - len(self.tracks)]
        track = np.append(track, len(self.tracks) + np.arange(len(new)))
        row, agree = np.append(row, new), np.append(agree, np.ones(len(new), bool))
        tracks = self.tracks = np.concatenate([self.tracks, memory.begin(rows[new])])

        matched, rows = tracks[track], rows[row]
        memory.classify(matched, rows, scene.ego)
        matched["box_px"] = rows["box_px"]
        matched["astray_s"] += ~agree * scene.interval_s
        self._calibrate(matched, rows, agree, scene)
        tracks[track] = matched

        range_m = np.linalg.norm(modes.estimate(tracks)[0][:, :2], axis=1)
        range_m[track] = rows["range_m"]
        interval_s, detected = scene.interval_s * settings.detect_every, not scene.since_detection_s
        belief.weigh(tracks, track, rows, range_m, interval_s, detected, settings.min_confidence)
        self._look(track, range_m, scene)

        # LiDAR looks again for tracks whose detection is missing, or has no points that fit.
        placed = (rows["count"] > 0) & ~rows["borrowed"] & agree
        placed |= (rows["count"] > 0) & ((matched["astray_s"] > 0.5) | (matched["age_s"] == 0))
        lost = np.ones(len(tracks), bool)
        lost[track[placed]] = False
        followed, more = self._follow(lost, rows[placed], scene, settings)
        by_image = ~placed & ~np.isin(track, followed)
        rows["count"][by_image] = 0
        place_by_image(rows, rows["guess_m"] * matched["range_scale"], scene.camera)
        used = placed | by_image
        self._measure(np.append(track[used], followed), np.concatenate([rows[used], more]), scene)
        self._settle(scene, settings)

    def reported(self, scene: Scene) -> Bools:
        """Which tracks are sure enough to be agents."""
        tracks = self.tracks
        patience_s = np.minimum(_REPORT_UNSEEN_S, 0.11 * (tracks["detections"] - 1))
        recent = tracks["unseen_s"] <= patience_s + scene.since_detection_s + 1e-6
        return (tracks["id"] > 0) & tracks["believed"] & recent

    def agents(self, chosen: Bools, ego: EgoState) -> Agents:
        """The chosen tracks, with what is not known left blank."""
        tracks = self.tracks[chosen]
        state, covariance = modes.estimate(tracks)
        std_mps = np.sqrt((covariance[:, 2, 2] + covariance[:, 3, 3]) / 2)
        kind, ranged = tracks["kind"], tracks["blind_s"] < tracks["unseen_s"] + 0.3
        plain = ranged & (tracks["belief"] > _PLAIN_BELIEF)
        known = (std_mps < _KNOWN_VELOCITY_STD_MPS) | (memory.moving(tracks, 3.0) & plain)
        if ego.known:
            known &= np.hypot(state[:, 2], state[:, 3]) < _FASTEST_MPS[kind]
        velocity_mps = np.where(known[:, None], state[:, 2:], np.nan)
        oriented = (IS_VEHICLE[kind] & np.isfinite(tracks["blind_s"])) | (kind == AgentClass.OTHER)
        oriented |= memory.moving(tracks, 0.3) & ego.known
        return Agents.of(
            len(tracks),
            track=tracks["id"],
            kind=kind,
            confidence=tracks["confidence"],
            position_m=np.column_stack([state[:, :2], tracks["z_m"]]),
            size_m=tracks["size_m"],
            yaw_rad=np.where(oriented, tracks["yaw_rad"], np.nan),
            range_estimated=~ranged,
            velocity_mps=velocity_mps if ego.known else np.nan,
            relative_velocity_mps=velocity_mps - [ego.speed_mps if ego.known else 0, 0],
            velocity_std_mps=np.where(known, std_mps, np.nan),
            box_px=tracks["box_px"],
            **looks.columns(tracks),
        )

    def _look(self, index: Ints, range_m: Floats, scene: Scene) -> None:
        """Read the looks of the tracks that were detected, and of lights between detections."""
        tracks = self.tracks
        carried = (tracks["kind"] == AgentClass.TRAFFIC_LIGHT) & (scene.since_detection_s > 0)
        index = np.union1d(index, np.flatnonzero(carried))
        box_px = tracks["box_px"][index]
        x, y, _ = scene.camera.rays((box_px[:, :2] + box_px[:, 2:]) / 2).T
        seen = looks.read(
            scene.image_rgb, tracks["kind"][index], box_px, np.arctan2(y, x), range_m[index]
        )
        looks.remember(tracks, index, seen, scene.interval_s)

    def _projected_px(self, camera: Camera) -> Floats:
        tracks = self.tracks
        position_m = np.column_stack([modes.estimate(tracks)[0][:, :2], tracks["z_m"]])
        return camera.boxes_of(box_corners(position_m, tracks["size_m"], tracks["yaw_rad"]))

    def _with_obstacles(self, rows: Rows, obstacles: Rows, settings: AgentSettings) -> Rows:
        """The detector's sightings, then the obstacles that are no part of a known agent."""
        if not len(obstacles):
            return rows
        tracks = self.tracks
        named = (tracks["votes"][:, 1:].sum(axis=1) > 0) & ~IS_SIGNAL[tracks["kind"]]
        named &= tracks["believed"]
        on_track = (share_inside(tracks, obstacles["outline_m"], 0.6) > 0.3) & named[:, None]
        # While LiDAR sees a known agent in our way, it stays what it was.
        tracks["undetected_s"][on_track.any(axis=1) & (tracks["detections"] > 3)] = 0
        behind_m = obstacles["range_m"][:, None] - rows["range_m"]
        inside = boxes.shares_inside(obstacles["box_px"], rows["box_px"])
        vehicle = IS_VEHICLE[rows["kind"]]
        part = (inside > 0.4) & (behind_m > -1) & (behind_m < np.where(vehicle, 5, 1.5))
        part &= ~IS_SIGNAL[rows["kind"]] & (rows["count"] > 0) & ~rows["borrowed"]
        # That something does stand in our way there settles the detector's doubt.
        rows = rows.copy()
        likeliest = part & (
            rows["confidence"] >= (part * rows["confidence"]).max(1, initial=0)[:, None]
        )
        rows["confidence"] = rows["confidence"].clip(
            likeliest.any(axis=0) * (1 + settings.min_confidence) / 2
        )
        # What LiDAR glimpses through a vehicle's windows is the traffic ahead of it.
        solid = vehicle & (rows["count"] > 0) & (rows["confidence"] > settings.min_confidence)
        part |= (inside > 0.7) & (behind_m > 0) & solid
        return np.concatenate([rows, obstacles[~on_track.any(axis=0) & ~part.any(axis=1)]])

    @staticmethod
    def _credible(rows: Rows, scene: Scene) -> Bools:
        """A box that lies in a larger one needs points of its own, or it may be a part of that."""
        inside = boxes.shares_inside(rows["box_px"], rows["box_px"]) > 0.8
        inside &= IS_VEHICLE[rows["kind"]] & ~IS_SIGNAL[rows["kind"], None]
        np.fill_diagonal(inside, False)
        own = (rows["count"] > 0) & ~rows["borrowed"]
        heavy = np.isin(rows["kind"], [AgentClass.TRUCK, AgentClass.BUS])
        own &= ~(inside & heavy & heavy[:, None]).any(axis=1)  # a lorry's cab
        return own | ~(inside.any(axis=1) | (rows["borrowed"] & IS_VEHICLE[rows["kind"]]))

    @staticmethod
    def _calibrate(tracks: Rows, rows: Rows, agree: Bools, scene: Scene) -> None:
        """Learn how far off the image's range is for each agent, for when its points are gone."""
        gain = np.where(np.isinf(tracks["blind_s"]), 1.0, 0.3) * (agree & (rows["count"] > 0))
        tracks["range_scale"] += gain * (rows["range_m"] / rows["guess_m"] - tracks["range_scale"])

    def _follow(
        self, lost: Bools, placed: Rows, scene: Scene, settings: AgentSettings
    ) -> tuple[Ints, Rows]:
        """Sightings of lost tracks, from the points where they are expected."""
        tracks = self.tracks
        trust_s = np.minimum(_TRUST_PER_DETECTION_S * (tracks["detections"] - 1), settings.coast_s)
        lost = lost & (tracks["undetected_s"] <= trust_s + scene.since_detection_s + 1e-6)
        lost &= (
            (tracks["blind_s"] < 1) & (tracks["age_s"] > 0) & (tracks["kind"] != AgentClass.OTHER)
        )
        index = np.flatnonzero(lost)
        if scene.points is None or not len(index):
            return index[:0], placed[:0]
        tracks = tracks[index]
        state, covariance = modes.estimate(tracks)
        expected_m = np.linalg.norm(state[:, :2] - scene.points.eye_m, axis=1)
        expected_m = (expected_m + tracks["near_offset_m"]).clip(0.5)
        doubt_m = np.sqrt(covariance[:, 0, 0] + covariance[:, 1, 1])
        widen = np.minimum(0.05 + doubt_m / tracks["size_m"][:, 2] / 2, 0.6)
        lens, box_px = scene.camera.lens, tracks["box_px"]
        box_px = box_px + np.outer(widen * boxes.extents(box_px)[:, 1], [-1, 0, 1, 0])
        box_px = box_px.clip(0, [lens.width_px, lens.height_px] * 2)
        found = Agents.of(len(tracks), kind=tracks["kind"], box_px=box_px, confidence=0.0)
        rows = sight(found, scene.camera, scene.ground)
        rows["width_rad"] *= boxes.extents(tracks["box_px"])[:, 0] / boxes.extents(box_px)[:, 0]
        find_points(rows, scene.points, expected_m, (0.2 + doubt_m) / expected_m, placed)
        on_track = share_inside(tracks, rows["outline_m"][:, ::4], 0.4 + 2 * doubt_m).diagonal()
        good = (rows["count"] >= 3) & ~rows["borrowed"] & (on_track > 0.7)
        return index[good], rows[good]

    def _measure(self, index: Ints, rows: Rows, scene: Scene) -> None:
        tracks, eye_m = self.tracks[index], scene.camera.position_m
        memory.measure(
            tracks,
            rows,
            eye_m[:2],
            self._heading_rad,
            scene.ego,
            scene.interval_s,
            scene.cloud_age_s,
            scene.cloud_is_new,
        )
        centre_m = modes.estimate(tracks)[0][:, :2]
        hanging_m = eye_m[2] + rows["slopes"].mean(1) * np.linalg.norm(centre_m - eye_m[:2], axis=1)
        standing_m = scene.ground.heights_of(centre_m) + tracks["size_m"][:, 2] / 2
        by_image = IS_SIGNAL[tracks["kind"]] | (rows["count"] == 0)
        tracks["z_m"] = np.where(by_image, hanging_m, standing_m)
        self.tracks[index] = tracks

    def _settle(self, scene: Scene, settings: AgentSettings) -> None:
        """Forget stale and repeated tracks, and give ids to those that are now sure."""
        tracks = self.tracks
        patience_s = np.where(tracks["id"] > 0, settings.coast_s, 0.0) + scene.since_detection_s
        alive = tracks["unseen_s"] <= patience_s + 1e-6
        alive &= (tracks["id"] > 0) | (tracks["undetected_s"] <= scene.since_detection_s + 1e-6)
        tracks = tracks[alive]
        tracks = self.tracks = tracks[~repeats(tracks)]
        backed = (tracks["blind_s"] == 0) | (scene.points is None)
        plain = (tracks["belief"] > _PLAIN_BELIEF) & backed
        sure = (tracks["detections"] >= 2) | plain
        if settings.detect_every > 1:  # a second detection would come too late
            sure |= tracks["kind"] != AgentClass.OTHER
        confirmed = np.flatnonzero(sure & tracks["believed"] & (tracks["id"] == 0))
        tracks["id"][confirmed] = self._next_id + np.arange(len(confirmed))
        self._next_id += len(confirmed)
