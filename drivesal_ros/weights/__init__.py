"""Weight files: safetensors, with the network's name, configuration and a format version."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from drivesal_ros.errors import DrivesalError

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent

Network = TypeVar("Network", bound=nn.Module)


def save_weights(
    path: Path, network: str, config: Mapping[str, Any], tensors: Mapping[str, Tensor]
) -> None:
    """Write the file whole or not at all."""
    header = {"format_version": FORMAT_VERSION, "network": network, "config": dict(config)}
    partial = path.with_name(path.name + ".partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    host = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    # `save_file` would leave it readable by its owner alone.
    partial.write_bytes(save(host, {"drivesal": json.dumps(header)}))
    partial.replace(path)


def load_weights(path: Path, network: str, build: Callable[[dict[str, Any]], Network]) -> Network:
    """Build a network from the file's configuration and fill every one of its tensors."""
    if not path.is_file():
        raise DrivesalError(f"The {network} weight file {path} does not exist.")
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["drivesal"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, KeyError, ValueError) as error:
        raise DrivesalError(f"{path} is not a safetensors file from `drivesal train`.") from error
    if header["format_version"] > FORMAT_VERSION:
        raise DrivesalError(f"{path} was written by a later drivesal_ros. Upgrade to read it.")
    if header["network"] != network:
        raise DrivesalError(f"{path} holds {header['network']} weights, not {network} weights.")
    try:
        model = build(header["config"])
        model.load_state_dict(tensors)
    except (RuntimeError, TypeError, KeyError) as error:
        raise DrivesalError(f"The tensors in {path} do not fit the {network} network.") from error
    return model.eval()
