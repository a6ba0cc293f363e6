import re
import runpy
from importlib import metadata
from pathlib import Path
from xml.etree import ElementTree

import pytest

from drivesal_ros.dds import ALLOCATOR, local_variables, vehicle_variables
from drivesal_ros.settings import Settings
from drivesal_ros.settings.files import load_settings, read_parameters
from drivesal_ros.settings.listing import definitions

ROOT = Path(__file__).parents[1]
PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"


def transports(variables):
    return [kind.text for kind in ElementTree.parse(variables[PROFILE]).findall(".//{*}type")]


def test_the_parameter_file_and_the_page_follow_the_settings():
    for path, text in runpy.run_path(str(ROOT / "scripts" / "write_settings.py"))["FILES"].items():
        assert path.read_text("utf-8") == text(), "run `make settings`"


def test_the_parameter_file_holds_every_default():
    path = ROOT / "config" / "perception.yaml"
    assert load_settings(path) == Settings()
    assert set(read_parameters(path)) == {k for k, d in definitions().items() if d.default != ()}


def test_package_xml_names_every_ros_package_that_is_imported():
    manifest = ElementTree.parse(ROOT / "package.xml").getroot()
    declared = {tag.text for tag in manifest if tag.tag in ("depend", "exec_depend")}
    source = "\n".join(path.read_text("utf-8") for path in ROOT.glob("drivesal_ros/**/*.py"))
    imported = set(re.findall(r"^\s*(?:from|import) (\w+_msgs|rcl\w+)\b", source, re.MULTILINE))
    assert "rclpy" in imported and imported <= declared
    assert f'version = "{manifest.findtext("version")}"' in (ROOT / "pyproject.toml").read_text()


def test_the_lock_pins_every_dependency():
    def names(lines):
        return {re.sub(r"[_.]", "-", re.match(r"[\w.-]+", line)[0]).lower() for line in lines}

    locked = names((ROOT / "requirements" / "lock.txt").read_text().splitlines())
    assert names(metadata.requires("drivesal_ros")) <= locked, "run `make lock`"


def test_the_local_profile_has_no_network_transport():
    assert transports(local_variables()) == ["SHM"]
    assert "<useBuiltinTransports>false" in Path(local_variables()[PROFILE]).read_text()
    assert transports(vehicle_variables({})) == ["SHM", "UDPv4"]


@pytest.mark.parametrize("name", [PROFILE, "FASTDDS_DEFAULT_PROFILES_FILE"])
def test_a_profile_that_is_set_already_is_left_alone(name):
    assert vehicle_variables({name: "mine.xml"}) == ALLOCATOR


def test_a_wish_to_stay_on_this_machine_is_kept():
    assert transports(vehicle_variables({"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"})) == ["SHM"]


def test_the_set_up_names_what_is_missing(monkeypatch):
    missing_tools = runpy.run_path(str(ROOT / "scripts" / "set_up.py"))["missing_tools"]
    monkeypatch.setenv("PATH", "")
    assert {"CMake (apt install cmake)", "a C++ compiler (apt install g++)"} <= set(
        missing_tools(True)
    )
