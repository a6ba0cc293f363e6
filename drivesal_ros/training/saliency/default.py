"""Training the default network's head on stored features of the frozen backbone."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from drivesal_ros.saliency.bearings import assumed_camera, bearings_rad, cell_rays
from drivesal_ros.saliency.head import GAZE_CELLS, OBJECT_CELLS, Head
from drivesal_ros.saliency.metrics import cc, kl
from drivesal_ros.scene.arrays import Floats
from drivesal_ros.training.loop import Batch, fit
from drivesal_ros.training.saliency.examples import GAZE_SIZE, Example
from drivesal_ros.training.saliency.options import Options
from drivesal_ros.training.saliency.scoring import means, score
from drivesal_ros.training.saliency.store import Store, progress

_MIN_STEPS = 600
_EPOCHS = 10  # over all views, where that is more
_BATCH = 6
_LEARNING_RATE = 2e-3
_WEIGHT_DECAY = 1.0
_PRIOR_RATE_FACTOR = 10
_VIEWS_WITHOUT_GAZE = 4
_STATISTICS_VIEWS = 64

Item = tuple[Example, int]  # and the number of a view


def train_default(
    examples: Sequence[Example], held: Sequence[Example], store: Store, options: Options
) -> Head:
    """Gaze learns from the examples that have it, and objects from all."""
    store.prepare(examples)
    shapes = {}
    for example in progress(examples, "Encoding"):
        views = options.views if example.gaze else min(options.views, _VIEWS_WITHOUT_GAZE)
        shapes[example.identity] = [store.features(example, view).shape for view in range(views)]
    watched, everything = _Shelves(), _Shelves()
    for example in examples:
        has_gaze = store.gaze(example) is not None
        for view, shape in enumerate(shapes[example.identity]):
            for shelves in (everything, watched)[: 1 + has_gaze]:
                shelves.add((example, view), shape)

    torch.manual_seed(options.seed)
    head = Head() if options.object_level is None else Head(object_level=options.object_level)
    sample = everything.items[:: max(len(everything.items) // _STATISTICS_VIEWS, 1)]
    tokens = torch.cat([torch.tensor(store.features(*item)).flatten(0, 1) for item in sample])
    head.spread[:, 0, 0], head.mean[:, 0, 0] = torch.std_mean(tokens.float(), dim=0)

    batch, rate = options.batch or _BATCH, options.learning_rate or _LEARNING_RATE
    layers = [p for name, p in head.named_parameters() if not name.startswith("prior.")]
    groups: list[dict[str, Any]] = [
        {"params": layers},
        {"params": head.prior.parameters(), "lr": _PRIOR_RATE_FACTOR * rate, "weight_decay": 0},
    ]
    steps = max(_MIN_STEPS, _EPOCHS * len(watched.items) // batch)
    fit(
        head,
        partial(_draw, watched, everything, store, batch),
        partial(_loss, head),
        torch.optim.AdamW(groups, rate, weight_decay=_WEIGHT_DECAY),
        options.run(steps, examples, validations=3),
        validate=lambda: means(score(partial(predict_default, head, store), held, store)),
    )
    return head


def predict_default(head: Head, store: Store, example: Example) -> dict[str, Tensor]:
    """Both layers for a whole image."""
    features, bearings = (part.to(head.mean) for part in _inputs([(example, 0)], store))
    gaze, sage = head(features, bearings)
    return {"gaze": gaze[0], "sage": sage[0]}


class _Shelves:
    """Views sorted by the shape of their features, since a batch has one shape."""

    def __init__(self) -> None:
        self.items: list[Item] = []
        self._shelves: dict[tuple[int, ...], list[Item]] = defaultdict(list)
        self._shapes: list[tuple[int, ...]] = []

    def add(self, item: Item, shape: tuple[int, ...]) -> None:
        self.items.append(item)
        self._shapes.append(shape)
        self._shelves[shape].append(item)

    def draw(self, random: np.random.Generator, count: int) -> list[Item]:
        shelf = self._shelves[self._shapes[random.integers(len(self._shapes))]]
        return [shelf[index] for index in random.integers(len(shelf), size=count)]


def _inputs(items: Sequence[Item], store: Store) -> tuple[Tensor, Tensor]:
    features = _features(items, store)
    size = (GAZE_CELLS * features.shape[2], GAZE_CELLS * features.shape[3])
    bearings = []
    for example, view in items:
        camera = assumed_camera(*store.image_size_px(example))
        whole = bearings_rad(cell_rays(camera, GAZE_SIZE, torch.device("cpu"))).numpy()
        bearings.append([store.crop(example, view).map(angle_rad, size) for angle_rad in whole])
    return features, torch.tensor(np.array(bearings))


def _features(items: Sequence[Item], store: Store) -> Tensor:
    return torch.from_numpy(np.stack([store.features(*i) for i in items])).permute(0, 3, 1, 2)


def _draw(
    watched: _Shelves, everything: _Shelves, store: Store, count: int, random: np.random.Generator
) -> Batch:
    def targets(
        items: Sequence[Item], maps: Sequence[Floats | None], size: Sequence[int]
    ) -> Tensor:
        views = [
            store.crop(*item).map(np.asarray(m), tuple(size))
            for item, m in zip(items, maps, strict=True)
        ]
        return torch.tensor(np.array(views))

    looked, shown = watched.draw(random, count), everything.draw(random, count)
    gaze_features, bearings = _inputs(looked, store)
    object_features = _features(shown, store)
    object_size = [OBJECT_CELLS * side for side in object_features.shape[2:]]
    return {
        "gaze_features": gaze_features,
        "bearings_rad": bearings,
        "gaze": targets(looked, [store.gaze(example) for example, _ in looked], bearings.shape[2:]),
        "object_features": object_features,
        "masks": targets(shown, [store.mask(example) for example, _ in shown], object_size),
    }


def _loss(head: Head, batch: Batch) -> Tensor:
    logits = head.gaze_logits(batch["gaze_features"].float(), batch["bearings_rad"]).float()
    members, gaze = logits.flatten(2).softmax(2).view_as(logits), batch["gaze"][:, None]
    objects = head.object_logits(batch["object_features"].float())
    object_loss = functional.binary_cross_entropy_with_logits(objects, batch["masks"])
    return (kl(members, gaze) + 1 - cc(members, gaze)).mean() + object_loss
