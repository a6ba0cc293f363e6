"""Finding a pretrained model, given as a folder or by its name on Hugging Face."""

from pathlib import Path

from drivesal_ros.errors import DrivesalError

_FILES = ["config.json", "preprocessor_config.json", "model*.safetensors*"]


def model_folder(name: str, setting_name: str) -> Path:
    """The model's folder. Only a model that is not yet on this machine needs the network."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        from huggingface_hub import snapshot_download, try_to_load_from_cache

        try:
            config = try_to_load_from_cache(name, "config.json")
            folder = Path(str(config)).parent
            if not (isinstance(config, str) and _has_weights(folder)):
                folder = Path(snapshot_download(name, allow_patterns=_FILES))
        except Exception as error:  # the client's errors share no base class
            raise DrivesalError(
                f"The model {name} is not a folder, and downloading it failed "
                f"({type(error).__name__}). Check {setting_name} and the network."
            ) from error
    if not _has_weights(folder):
        raise DrivesalError(
            f"The model {name} has no model.safetensors, and no other format is loaded. "
            f"Convert it, or change {setting_name}."
        )
    return folder


def model_files(folder: Path) -> list[Path]:
    """The files that decide a model's answers, for `fingerprint`."""
    return sorted(path for pattern in _FILES for path in folder.glob(pattern))


def _has_weights(folder: Path) -> bool:
    return any(folder.glob("model*.safetensors"))
