import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real drives and labels. CI must have it; elsewhere its tests skip."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("DRIVESAL_DATA", default))
    if not folder.is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"no real data at {folder}: set DRIVESAL_DATA")
    return folder
