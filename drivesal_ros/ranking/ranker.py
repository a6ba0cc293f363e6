"""The ranking stage: tracked agents in, ranked and captioned agents out."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from drivesal_ros.ranking.clips import History, Rows, geometry_rows, join_clip
from drivesal_ros.ranking.levels import Levels, safety_floor
from drivesal_ros.ranking.model import JointModel, load_model
from drivesal_ros.ranking.phrases import sentence, true_phrases
from drivesal_ros.ranking.relations import Situation, relate
from drivesal_ros.ranking.sensed import SEGMENT_LABELS, sense
from drivesal_ros.runtime.segmenter import Segmenter
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.arrays import Ints
from drivesal_ros.scene.ego import EgoState
from drivesal_ros.scene.path import EgoPath
from drivesal_ros.scene.result import Ranking, Relations
from drivesal_ros.scene.view import View
from drivesal_ros.scene.vocabulary import Answer, Level
from drivesal_ros.settings import Settings

_NOMINAL_FOCAL_PER_WIDTH = 0.6


class Ranker:
    """Feed it one drive's frames in order. It never looks ahead."""

    def __init__(
        self, settings: Settings, device: torch.device, model: JointModel | None = None
    ) -> None:
        self._model = (model or load_model(settings.ranking.weights)).to(device).eval()
        self._device = device
        self._half = device.type == "cuda" and settings.precision == "fast"
        name = settings.ranking.segmentation_model
        self._segmenter = (
            Segmenter(name, "ranking.segmentation_model", SEGMENT_LABELS, device) if name else None
        )
        self.reset()

    def reset(self) -> None:
        """Forget every track's history."""
        self._history = History[Rows](self._model.config)
        self._levels = Levels()

    @torch.inference_mode()
    def update(
        self,
        stamp_ns: int,
        agents: Agents,
        ego: EgoState,
        path: EgoPath,
        settings: Settings,
        view: View | None = None,
        features: Tensor | None = None,
    ) -> Ranking:
        """Rank one frame's agents. Without a view, from their tracks alone."""
        # An order of their own, so that not even rounding depends on row order or track ids.
        agents = agents[np.lexsort((*agents.box_px.T, agents.kind, *agents.position_m.T))]
        situation = relate(agents, ego, path, settings)
        if not len(agents):
            none = np.empty(0)
            return Ranking(
                agents,
                situation.relations,
                none.astype(int),
                none,
                none.reshape(0, 4),
                none > 0,
                (),
            )
        with torch.autocast(self._device.type, torch.float16, enabled=self._half):
            clips = self._clips(stamp_ns, situation, settings, view, features)
            logits, context = self._model(clips)
            probabilities = self._model.probabilities(logits)
            floor = safety_floor(situation.relations, settings.ranking)
            level, score, by_floor = self._levels.update(
                stamp_ns, agents.track, probabilities, floor, settings.ranking.hold_s
            )
            captions = self._captions(situation, level, context, clips["neighbours"])
        order = np.argsort(-score, kind="stable")
        return Ranking(
            agents=agents[order],
            relations=Relations(**{k: v[order] for k, v in vars(situation.relations).items()}),
            level=level[order],
            score=score[order],
            probabilities=probabilities[order],
            by_floor=by_floor[order],
            captions=tuple(captions.get(row) for row in order.tolist()),
        )

    def _clips(
        self,
        stamp_ns: int,
        situation: Situation,
        settings: Settings,
        view: View | None,
        features: Tensor | None,
    ) -> Rows:
        config, agents = self._model.config, situation.agents
        guessed = situation
        if view is not None and view.camera is None:
            guessed = relate(_guess_places(agents, view), situation.ego, situation.path, settings)
        rows = geometry_rows(guessed, config, settings.vehicle)
        rows = {name: values.to(self._device) for name, values in rows.items()}
        if view is not None:
            semantics = self._segmenter(view.image_rgb).float() if self._segmenter else None
            rows |= self._model.streams.encode(sense(situation, view, features, config, semantics))
            use = settings.ranking
            # The streams know signals only from renderings, so a measured facing has the last word.
            unread = agents.facing == Answer.UNKNOWN
            wanted = np.outer(unread, [use.use_rgb, use.use_depth, use.use_points])
            rows["has"] = rows["has"] * rows["has"].new_tensor(wanted)
        frames, index = self._history.push(stamp_ns, agents.track, rows)
        return join_clip(frames, torch.from_numpy(index).to(self._device))

    def _captions(
        self, situation: Situation, level: Ints, context: Tensor, neighbours: Tensor
    ) -> dict[int, str]:
        rows = np.flatnonzero(level > Level.NONE)
        allowed = torch.from_numpy(true_phrases(situation, level)[rows]).to(self._device)
        chosen = torch.from_numpy(rows).to(self._device)
        phrases = self._model.describe(context, neighbours, chosen, allowed).tolist()
        return dict(zip(rows.tolist(), map(sentence, phrases), strict=True))


def _guess_places(agents: Agents, view: View) -> Agents:
    """Rough places from box heights under a usual lens. They feed the network, not the output."""
    width_px = view.image_rgb.shape[2]
    left_px, top_px, right_px, bottom_px = agents.box_px.T
    height_m = agents.sizes_or_typical_m()[:, 2]
    m_per_px = height_m / (bottom_px - top_px).clip(min=1)
    guess_m = np.column_stack(
        [
            m_per_px * _NOMINAL_FOCAL_PER_WIDTH * width_px,
            m_per_px * (width_px - left_px - right_px) / 2,
            height_m / 2,
        ]
    )
    return replace(
        agents, position_m=np.where(np.isnan(agents.position_m), guess_m, agents.position_m)
    )
