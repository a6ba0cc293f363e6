"""Training one of the paper's networks, on gaze or on SAGE targets, by its recipe."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from drivesal_ros.saliency.backbone import normalise, resize
from drivesal_ros.saliency.maps import join_sage, peak_at_one, rescale
from drivesal_ros.saliency.papers import NETWORKS, PaperNetwork
from drivesal_ros.saliency.papers.pretrained import load_encoder
from drivesal_ros.training.loop import Batch, fit
from drivesal_ros.training.saliency.examples import Example
from drivesal_ros.training.saliency.options import Options
from drivesal_ros.training.saliency.scoring import means, score
from drivesal_ros.training.saliency.store import MASK_SIZE, Store

_OBJECT_LEVEL = 1.0


def pretrained_source(options: Options) -> str:
    """Where the encoder's first weights come from, or `none`."""
    return options.pretrained or NETWORKS[options.network].recipe.pretrained


def first_network(options: Options) -> PaperNetwork:
    """The network as training finds it."""
    torch.manual_seed(options.seed)
    model = NETWORKS[options.network](options.scale, options.target)
    if pretrained_source(options) != "none":
        load_encoder(model.encoder, pretrained_source(options))
    return model


def train_paper(
    examples: Sequence[Example], held: Sequence[Example], store: Store, options: Options
) -> PaperNetwork:
    """Examples without gaze are left out."""
    model = first_network(options)
    examples = store.prepare(examples, masks=options.target == "sage")
    recipe = model.recipe
    batch = options.batch or recipe.batch
    run = options.run(recipe.epochs * math.ceil(len(examples) / batch), examples, validations=3)
    level = _OBJECT_LEVEL if options.object_level is None else options.object_level

    def draw(random: np.random.Generator) -> Batch:
        chosen = [examples[index] for index in random.integers(len(examples), size=batch)]
        clips = [_clip(model, example) for example in chosen]
        longest = max(map(len, clips))
        return {
            "clips": torch.stack([c[np.arange(len(c) - longest, len(c)).clip(0)] for c in clips]),
            "targets": torch.stack([target_of(e, store, options.target, level) for e in chosen]),
        }

    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    fit(
        model,
        draw,
        lambda batch: model.loss(normalise(batch["clips"]), batch["targets"]),
        recipe.optimiser(trained, options.learning_rate or recipe.learning_rate),
        run,
        schedule=lambda done: recipe.decay(round(done * run.steps)),
        validate=lambda: means(score(partial(predict_paper, model), held, store)),
    )
    return model


def target_of(example: Example, store: Store, target: str, object_level: float) -> Tensor:
    """The gaze or SAGE map of an example, with its peak at 1."""
    gaze = peak_at_one(rescale(torch.tensor(store.gaze(example)), MASK_SIZE))
    if target == "gaze":
        return gaze
    return join_sage(gaze, torch.tensor(store.mask(example)), object_level)


def predict_paper(model: PaperNetwork, example: Example) -> dict[str, Tensor]:
    """The network's one layer."""
    clip = _clip(model, example).to(next(model.parameters()).device)
    return {model.target: model(normalise(clip)[None])[0]}


def _clip(model: PaperNetwork, example: Example) -> Tensor:
    frames = [torch.from_numpy(f).permute(2, 0, 1) for f in example.clip(model.recipe.frames)]
    return torch.stack([resize(frame, model.size_px) for frame in frames])
