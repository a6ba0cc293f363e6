import os

import pytest

from drivesal_ros.nodes.environment import has_ros

os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # a wrong scalar type raises, as it does on Humble


def pytest_pycollect_makemodule():
    if not has_ros():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("no ROS 2 with our messages: use `make test`")


@pytest.fixture(scope="session")
def vehicle():
    from drivesal_ros.nodes.toy_vehicle import ToyVehicle

    return ToyVehicle()


@pytest.fixture
def session():
    from drivesal_ros.nodes.session import Session

    with Session() as opened:
        yield opened
