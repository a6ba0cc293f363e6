import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from ros_probe import Probe

import drivesal_ros.errors
from drivesal_ros.errors import DrivesalError
from drivesal_ros.share import SHARE


def own_segments(pid):
    """Fast DDS keeps a lock file open beside each shared-memory segment that it made."""
    files = (str(link.resolve()) for link in Path(f"/proc/{pid}/fd").iterdir())
    return [Path(file[:-3]) for file in files if re.fullmatch(r".*fastrtps_[0-9a-f]+_el", file)]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_in_a_namespace_a_signal_during_inference_exits_cleanly(session, vehicle, number):
    node = session.start("perception", vehicle.settings, ros_args=["-r", "__ns:=/car"])
    probe = Probe(session, vehicle, "/car")
    probe.drive()
    (segment,) = own_segments(node.process.pid)
    for _ in range(3):
        probe.send()
    node.process.send_signal(number)
    assert node.stop(number) == 0, node.log.read_text()
    assert "Traceback" not in node.log.read_text()
    assert not segment.exists()


@pytest.mark.parametrize(
    ("name", "parameters", "words"),
    [
        ("perception", {"device": "cuda:99"}, "device is cuda:99, but PyTorch sees"),
        ("can_decoder", {"inputs.can.dcb": "x"}, "not a setting. Did you mean inputs.can.dbc"),
        ("bag_player", {"bag": "/no/such bag"}, "The bag /no/such bag does not exist"),
    ],
)
def test_a_fault_in_the_set_up_ends_in_one_line(session, name, parameters, words):
    node = session.start(name, parameters=parameters)
    with pytest.raises(DrivesalError, match=words):
        session.spin_until(lambda: False, 120)
    assert node.process.returncode == 1
    assert len(node.log.read_text().splitlines()) == 1


def test_ros_itself_reads_the_shipped_parameter_file(session):
    node = session.start(
        "can_decoder", ros_args=["--params-file", str(SHARE / "config" / "perception.yaml")]
    )
    session.wait_for("the node's end", lambda: node.process.returncode == 0, 120)
    assert "Raw CAN is not in use" in node.log.read_text()


def test_a_python_without_the_libraries_is_named():
    root = str(Path(drivesal_ros.errors.__file__).parents[1])
    bare = [sys.executable, "-S", "-m", "drivesal_ros.nodes", "perception"]
    ended = subprocess.run(bare, env={"PYTHONPATH": root}, capture_output=True, text=True)
    assert ended.returncode == 1
    assert f"{sys.executable}: No module named" in ended.stderr and "venv" in ended.stderr
