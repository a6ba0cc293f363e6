"""The attention GRU that words a caption, one phrase at a time."""

import torch
from torch import Tensor, nn

from drivesal_ros.ranking.phrases import PHRASES, SLOT_SPANS


class Captioner(nn.Module):
    """It can only choose among the phrases that are true of the agent."""

    def __init__(self, context_width: int, hidden: int) -> None:
        super().__init__()
        self.values = nn.Linear(context_width, hidden)
        self.keys = nn.Linear(hidden, hidden, bias=False)
        self.facts = nn.Linear(len(PHRASES), hidden)
        self.embedding = nn.Embedding(len(PHRASES), hidden)
        self.fusion = nn.GRUCell(hidden, hidden)
        self.query = nn.Linear(hidden, hidden)
        self.attention = nn.Linear(hidden, 1, bias=False)
        self.language = nn.GRUCell(hidden, hidden)
        self.output = nn.Linear(hidden, len(PHRASES))

    def forward(self, context: Tensor, allowed: Tensor, target: Tensor | None = None) -> Tensor:
        """Decode phrases (N, slots); or, given them as `target`, return their losses (N, slots).

        `context` is (N, M, width), the agent itself first. `allowed` is (N, phrases).
        """
        values = self.values(context)
        keys = self.keys(values)
        subject = values[:, 0] + self.facts(allowed.to(values.dtype))
        fused = spoken = said = torch.zeros_like(subject)
        steps = []
        for slot, span in enumerate(SLOT_SPANS):
            fused = self.fusion(subject + said + spoken, fused)
            weights = self.attention((keys + self.query(fused)[:, None]).tanh()).softmax(dim=1)
            spoken = self.language((weights * values).sum(dim=1) + fused, spoken)
            logits = self.output(spoken)[:, span].float().masked_fill(~allowed[:, span], -torch.inf)
            if target is None:
                phrase = logits.argmax(dim=1) + span.start
                steps.append(phrase)
            else:
                phrase = target[:, slot]
                steps.append(
                    nn.functional.cross_entropy(logits, phrase - span.start, reduction="none")
                )
            said = self.embedding(phrase)
        return torch.stack(steps, dim=1)
