"""These need packages that only a full ROS 2 has."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from ros_probe import Probe


@contextmanager
def on_the_domain(session, command, log):
    """Run a command, and end it as Ctrl-C in a terminal would."""
    env = {**os.environ, "ROS_DOMAIN_ID": str(session.node.context.get_domain_id())}
    with log.open("w") as file:
        process = subprocess.Popen(
            command, env=env, stdout=file, stderr=file, start_new_session=True
        )
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGINT)
        status = process.wait(60)
    assert status == 0 and "Traceback" not in log.read_text()


@pytest.mark.skipif(not shutil.which("ros2"), reason="the ros2 command is not installed")
def test_ros2_launch_plays_a_bag_and_ends_cleanly(session, data, tmp_path):
    bag, log = data / "drives" / "kitti_junction" / "bag", tmp_path / "launch.log"
    launch = ["ros2", "launch", "drivesal_ros", "perception.launch.py"]
    probe = Probe(session, namespace="/car")
    with on_the_domain(session, [*launch, f"bag:={bag}", "namespace:=car", "loop:=true"], log):
        probe.until(lambda: any(result.agents and result.has_lidar for result in probe.agents))
    assert log.read_text().count("process has finished cleanly") == 4


def test_the_example_subscriber_pairs_our_outputs_with_the_camera(session, vehicle, tmp_path):
    pytest.importorskip("cv_bridge")
    pytest.importorskip("message_filters")

    example, log = Path(__file__).parents[2] / "examples" / "subscriber.py", tmp_path / "log"
    session.start("perception", vehicle.settings)
    probe = Probe(session, vehicle)
    probe.drive()
    as_raw = probe.add_raw_camera(2)
    with on_the_domain(session, [sys.executable, example], log):
        probe.keep(lambda: probe.send(edit=as_raw), lambda: "pedestrian" in log.read_text())
