"""Outputs appear whole or not at all, and replace nothing unasked."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from drivesal_ros.errors import DrivesalError


def refuse_clashes(
    out: Path, names: Sequence[str], overwrite: bool, inputs: Sequence[Path] = ()
) -> None:
    """Raise unless these names may be written in `out`. The last name marks a finished run."""
    if out.exists() and not out.is_dir():
        raise DrivesalError(f"{out} is a file. Give --out a folder.")
    for source in (path.resolve() for path in inputs):
        is_replaced = any(source.is_relative_to((out / name).resolve()) for name in names)
        if is_replaced or out.resolve().is_relative_to(source):
            raise DrivesalError(f"Writing to {out} would alter {source}. Choose another --out.")
    for path in (out / name for name in names):
        if path.is_dir() and not (out / names[-1]).is_file():
            raise DrivesalError(f"{path} is not from an earlier run. Choose another --out.")
        if path.exists() and not overwrite:
            raise DrivesalError(f"{path} exists. Choose another --out, or pass --overwrite.")


@contextmanager
def staged(out: Path, names: Sequence[str], overwrite: bool) -> Iterator[Path]:
    """A hidden folder to write these names in. They move into `out` if the block succeeds."""
    is_new = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    stage = Path(mkdtemp(prefix=".unfinished-", dir=out))
    try:
        yield stage
        refuse_clashes(out, names, overwrite)  # another run may have finished meanwhile
        for name in reversed(names):
            with suppress(FileNotFoundError):
                (out / name).rename(stage / f"earlier-{name}")
        for name in names:
            if (stage / name).exists():
                (stage / name).rename(out / name)
    finally:
        shutil.rmtree(stage, ignore_errors=True)
        if is_new and not any(out.iterdir()):
            out.rmdir()
