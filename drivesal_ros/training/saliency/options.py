"""The choices for one training run."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from drivesal_ros.training.loop import Run
from drivesal_ros.training.saliency.examples import Example


@dataclass(frozen=True)
class Options:
    """None leaves a choice to the network's recipe."""

    network: str = "default"
    target: str = "sage"  # of a paper network; the default one learns both
    steps: int | None = None
    batch: int | None = None
    learning_rate: float | None = None
    object_level: float | None = None
    pretrained: str | None = None  # "none" for random weights
    scale: float = 1.0
    views: int = 6
    seed: int = 0
    device: str = "auto"
    workers: int = 0
    checkpoint: Path | None = None
    resume: bool = False

    def run(self, steps: int, examples: Sequence[Example], validations: int) -> Run:
        """The loop's share of the options. Only the same choices and examples resume it."""
        choices = replace(self, device="", workers=0, checkpoint=None, resume=False)
        identity = repr([choices, [example.identity for example in examples]])
        return Run(
            self.network if self.network == "default" else f"{self.network} on {self.target}",
            self.steps or steps,
            self.seed,
            self.device,
            self.checkpoint,
            self.resume,
            hashlib.sha256(identity.encode()).hexdigest(),
            validations,
            workers=self.workers,
        )
