"""The paper's joint loss: importance, with under-estimation weighted, plus captions."""

from dataclasses import dataclass

import torch
from torch import Tensor

from drivesal_ros.ranking.clips import Rows
from drivesal_ros.ranking.model import JointModel
from drivesal_ros.scene.vocabulary import Level


@dataclass(frozen=True)
class JointLoss:
    """The paper sets all five weights to 1."""

    importance: float = 1.0  # alpha
    caption: float = 1.0  # beta
    under_estimation: tuple[float, float, float] = (1.0, 1.0, 1.0)  # by one, two and three levels
    captions_per_batch: int = 48

    def __call__(self, model: JointModel, batch: Rows, weight: Tensor | None = None) -> Tensor:
        """`weight` (N,) sets each row's share of the importance loss; by default, equal shares."""
        logits, context = model(batch)
        target = batch["target"]
        labelled = target.any(dim=1)
        if weight is None:
            weight = labelled / labelled.sum()
        total = self.importance * (weight * self.level_losses(logits, batch)).sum()
        rows = (labelled & (target.argmax(dim=1) > Level.NONE)).nonzero()[:, 0]
        rows = rows[torch.randperm(len(rows))[: self.captions_per_batch]]
        if self.caption and len(rows):
            allowed, phrases = batch["allowed"][rows], batch["phrases"][rows]
            losses = model.describe(context, batch["neighbours"], rows, allowed, phrases)
            total = total + self.caption * losses.mean()
        return total

    def level_losses(self, logits: Tensor, batch: Rows) -> Tensor:
        """Each row's cross-entropy, times the weight for how far its level is under-estimated."""
        target, log_p = batch["target"], logits.float().log_softmax(dim=1)
        if logits.shape[1] == 2:
            # Raters with no "none" to give meant "not important" by low.
            first = torch.where(batch["low_covers_none"], Level.MEDIUM, Level.LOW)[:, None]
            important = torch.arange(len(Level), device=target.device) >= first
            target = torch.stack([(target * ~important).sum(1), (target * important).sum(1)], dim=1)
        else:
            either = log_p[:, : Level.MEDIUM].logsumexp(dim=1, keepdim=True).expand(-1, 2)
            merged = torch.cat([either, log_p[:, Level.MEDIUM :]], dim=1)
            log_p = torch.where(batch["low_covers_none"][:, None], merged, log_p)
        short = (target.argmax(dim=1) - log_p.argmax(dim=1)).clamp(min=0)
        return -(target * log_p).sum(dim=1) * target.new_tensor([1, *self.under_estimation])[short]
