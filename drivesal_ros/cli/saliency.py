"""`drivesal saliency`: maps for still images."""

from collections import Counter
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from drivesal_ros.cli.options import Overwrite, Params
from drivesal_ros.errors import DrivesalError


class Layer(str, Enum):
    sage = "sage"
    gaze = "gaze"


def saliency(
    images: Annotated[list[Path], typer.Argument(help="Image files, or folders of them.")],
    out: Annotated[Path, typer.Option(help="Folder for `<stem>.png`: 16-bit, the image's size.")],
    layer: Annotated[
        Layer | None, typer.Option(help="Gaze with road objects (sage, the default), or alone.")
    ] = None,
    weights: Annotated[Path | None, typer.Option(help="From `drivesal train saliency`.")] = None,
    params: Params = None,
    overwrite: Overwrite = False,
) -> None:
    """Write the network's saliency map of each image."""
    import cv2
    import torch
    from rich.console import Console
    from rich.progress import track

    from drivesal_ros.runtime.device import choose_device
    from drivesal_ros.saliency.images import read_image
    from drivesal_ros.saliency.maps import peak_at_one, rescale
    from drivesal_ros.saliency.network import SaliencyNetwork
    from drivesal_ros.settings.files import load_settings

    targets = _targets(images, out, overwrite)
    given = {"saliency.layer": layer and layer.value, "saliency.weights": weights and str(weights)}
    settings = load_settings(params, {name: value for name, value in given.items() if value})
    network = SaliencyNetwork(settings, choose_device(settings.device))
    out.mkdir(parents=True, exist_ok=True)
    faults = []
    for source, target in track(targets.items(), "Saliency", console=Console(stderr=True)):
        try:
            image_rgb = torch.from_numpy(read_image(source)).permute(2, 0, 1)
        except DrivesalError as error:
            faults.append(error)
            continue
        network.reset()
        full = peak_at_one(rescale(network(image_rgb)[0], image_rgb.shape[1:]))
        # Zero would claim that nobody ever looks there, and make KL infinite.
        levels = (65535 * full).round().clamp(min=1).cpu().numpy().astype("uint16")
        target.write_bytes(cv2.imencode(".png", levels)[1].tobytes())
    if faults:
        raise DrivesalError(
            f"{faults[0]} Wrote {len(targets) - len(faults)} of {len(targets)} maps."
        )
    typer.echo(f"Wrote {len(targets)} map{'s' * (len(targets) > 1)} to {out}")


def _targets(images: list[Path], out: Path, overwrite: bool) -> dict[Path, Path]:
    """Each image's map file, after every check that needs no network."""
    from drivesal_ros.saliency.images import images_in

    if out.exists() and not out.is_dir():
        raise DrivesalError(f"{out} is not a folder. Choose another --out.")
    sources = []
    for path in images:
        if not (files := images_in(path) if path.is_dir() else [path]):
            raise DrivesalError(f"{path} holds no images. Give JPEG or PNG files.")
        sources += files
    targets = {source: out / f"{source.stem}.png" for source in sources}
    uses, inputs = Counter(targets.values()), {source.resolve() for source in sources}
    for source, target in targets.items():
        if not source.is_file():
            raise DrivesalError(f"The image {source} does not exist.")
        if uses[target] > 1:
            raise DrivesalError(f"Several images would be written to {target}. Run them apart.")
        if target.resolve() in inputs:
            raise DrivesalError(f"A map would replace the image {target}. Choose another --out.")
        if target.exists() and not overwrite:
            raise DrivesalError(f"{target} exists. Pass --overwrite, or choose another --out.")
    return targets
