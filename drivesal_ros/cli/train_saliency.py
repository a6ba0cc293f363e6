"""`drivesal train saliency`, `saliency-experiment` and `saliency-score`."""

import json
import shutil
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from drivesal_ros.cli.options import Device, Overwrite, Resume, Seed, refuse_existing
from drivesal_ros.cli.saliency import Layer
from drivesal_ros.cli.tables import print_rows

if TYPE_CHECKING:
    from drivesal_ros.training.saliency.examples import Example
    from drivesal_ros.training.saliency.store import Store

_RESULTS_VERSION = 1


class Network(str, Enum):
    default = "default"
    dreyeve = "dreyeve"
    bdda = "bdda"
    mlnet = "mlnet"
    picanet = "picanet"


Data = Annotated[
    list[Path],
    typer.Argument(help="Folders: images with fixations, BDD-A, DR(eye)VE, plain images or bags."),
]
Masks = Annotated[
    str,
    Option(help="`detector`, a segmentation model, a folder of PNG masks, or a bag's track table."),
]
Steps = Annotated[int | None, Option(min=1, help="Steps in place of the recipe's epochs.")]
BatchSize = Annotated[int | None, Option(min=1, help="Examples a step, in each process.")]
Pretrained = Annotated[
    str | None,
    Option(help="A paper network's first weights: a timm model, a folder, or `none`."),
]
Scale = Annotated[float, Option(min=0.05, max=2, help="Scales a paper network's input size.")]
Views = Annotated[int, Option(min=1, help="Variations of each image, for the default network.")]
ObjectLevel = Annotated[
    float | None, Option(min=0, max=1, help="Masks in the SAGE target, against the gaze peak.")
]
Every = Annotated[float, Option(min=0.01, help="Seconds between examples of a video or bag.")]
MinSpeed = Annotated[float, Option(min=0, help="Leave out slower moments of BDD-A and DR(eye)VE.")]
Workers = Annotated[int, Option(min=0, help="Processes that read batches ahead.")]
Epsilon = Annotated[float, Option(min=1e-300, help="KL's epsilon; many papers use 1e-7.")]
Cache = Annotated[Path | None, Option(help="Where masks and features are kept between runs.")]


def train_saliency(
    data: Data,
    out: Annotated[Path, Option(help="The weight file to write, for `saliency.weights`.")],
    network: Network = Network.default,
    target: Annotated[Layer, Option(help="What a paper network learns.")] = Layer.sage,
    masks: Masks = "detector",
    hold_out: Annotated[
        int, Option(min=0, help="Validate on one image or video in so many; 0 trains on all.")
    ] = 10,
    steps: Steps = None,
    batch: BatchSize = None,
    learning_rate: Annotated[float | None, Option(min=0, help="In place of the recipe's.")] = None,
    object_level: ObjectLevel = None,
    pretrained: Pretrained = None,
    scale: Scale = 1.0,
    views: Views = 6,
    every_s: Every = 1.0,
    min_speed_kmh: MinSpeed = 0.0,
    seed: Seed = 0,
    device: Device = "auto",
    workers: Workers = 0,
    cache: Cache = None,
    resume: Resume = False,
    overwrite: Overwrite = False,
) -> None:
    """Train a saliency network."""
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    refuse_existing(out, checkpoint, resume, overwrite)
    from drivesal_ros.training.loop import is_leader
    from drivesal_ros.training.saliency import experiment
    from drivesal_ros.training.saliency.options import Options

    examples, store = _open(data, every_s, min_speed_kmh, masks, device, cache)
    options = Options(
        network=network.value,
        target=target.value,
        steps=steps,
        batch=batch,
        learning_rate=learning_rate,
        object_level=object_level,
        pretrained=pretrained,
        scale=scale,
        views=views,
        seed=seed,
        device=device,
        workers=workers,
        checkpoint=checkpoint,
        resume=resume,
    )
    learned, held = experiment.splits(examples, hold_out, "validation")[0]
    model = experiment.train_network(learned, held, store, options)
    if is_leader():
        experiment.save(out, model, options)
        checkpoint.unlink()
        typer.echo(f"Wrote {out}")


def saliency_experiment(
    data: Data,
    out: Annotated[Path, Option(help="The JSON file to write.")],
    network: Annotated[
        list[Network] | None, Option(help="Repeat it for several; all five by default.")
    ] = None,
    masks: Masks = "detector",
    folds: Annotated[int, Option(min=2, help="Folds, for data without a test split.")] = 4,
    first_fold_only: Annotated[bool, Option("--first-fold-only", help="A quick trial.")] = False,
    steps: Steps = None,
    batch: BatchSize = None,
    object_level: ObjectLevel = None,
    pretrained: Pretrained = None,
    scale: Scale = 1.0,
    views: Views = 6,
    every_s: Every = 1.0,
    min_speed_kmh: MinSpeed = 0.0,
    epsilon: Epsilon = 2.2e-16,
    seed: Seed = 0,
    device: Device = "auto",
    workers: Workers = 0,
    cache: Cache = None,
    resume: Resume = False,
    overwrite: Overwrite = False,
) -> None:
    """Compare networks trained on gaze with the same trained on SAGE targets."""
    checkpoints = out.with_name(f"{out.name}.checkpoints")
    refuse_existing(out, checkpoints, resume, overwrite)
    from drivesal_ros.training.loop import is_leader
    from drivesal_ros.training.saliency import experiment
    from drivesal_ros.training.saliency.examples import GAZE_SIZE
    from drivesal_ros.training.saliency.options import Options
    from drivesal_ros.training.saliency.paper import first_network

    examples, store = _open(data, every_s, min_speed_kmh, masks, device, cache)
    parts = experiment.splits(examples, folds, "test")[: 1 if first_fold_only else None]
    choices: dict[str, Any] = {
        "steps": steps,
        "batch": batch,
        "object_level": object_level,
        "pretrained": pretrained,
        "scale": scale,
        "views": views,
        "seed": seed,
    }
    runs = [
        Options(name.value, device=device, workers=workers, resume=resume, **choices)
        for name in network or Network
    ]
    for options in runs:
        if options.network != Network.default:
            first_network(options)  # missing ImageNet weights should not show hours from now
    rows = [r for run in runs for r in experiment.compare(parts, store, run, epsilon, checkpoints)]
    if is_leader():
        results = {
            "format_version": _RESULTS_VERSION,
            "scored_examples": sum(len(held) for _, held in parts),
            "scored_at": GAZE_SIZE,
            "epsilon": epsilon,
            "device": str(store.device),
            "options": choices | {"masks": masks},
            "rows": rows,
        }
        out.write_text(json.dumps(results, indent=2))
        shutil.rmtree(checkpoints)
        print_rows(rows)


def saliency_score(
    data: Data,
    weights: Annotated[Path | None, Option(help="In place of the shipped weights.")] = None,
    masks: Masks = "detector",
    every_s: Every = 1.0,
    min_speed_kmh: MinSpeed = 0.0,
    epsilon: Epsilon = 2.2e-16,
    device: Device = "auto",
    cache: Cache = None,
) -> None:
    """Score a trained network on a layout's test split, or else on all of the data."""
    from drivesal_ros.saliency.network import SHIPPED_WEIGHTS, load_network
    from drivesal_ros.training.saliency import experiment

    model = load_network(weights or SHIPPED_WEIGHTS)
    examples, store = _open(data, every_s, min_speed_kmh, masks, device, cache)
    examples = [example for example in examples if example.split == "test"] or examples
    rows = experiment.rows_of(experiment.score_network(model, examples, store, epsilon))
    print_rows([{"examples": len(examples), **row} for row in rows])


def _open(
    data: list[Path], every_s: float, min_kmh: float, masks: str, device: str, cache: Path | None
) -> tuple[list["Example"], "Store"]:
    from drivesal_ros.runtime.onnx_cpu import cache_folder
    from drivesal_ros.training.loop import local_device
    from drivesal_ros.training.saliency.layouts import find_examples
    from drivesal_ros.training.saliency.masks import mask_source
    from drivesal_ros.training.saliency.store import Store

    examples = [example for folder in data for example in find_examples(folder, every_s, min_kmh)]
    here = local_device(device)
    return examples, Store(cache or cache_folder() / "saliency", mask_source(masks, here), here)
