from dataclasses import replace

import numpy as np
import pytest
from ros_probe import Probe
from rosbags.rosbag2 import Writer
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage

from drivesal_ros.inputs.intake import Intake
from drivesal_ros.nodes.live import live_results
from drivesal_ros.nodes.toy_vehicle import CAMERA, LIDAR, PERIOD_NS
from drivesal_ros.outputs.records import result_record
from drivesal_ros.outputs.typestore import serialize, stamp_ns_of, typestore
from drivesal_ros.replay.drive import Drive
from drivesal_ros.replay.run import offline_results
from drivesal_ros.settings import Settings

STAMPS_NS = [50 * 10**9 + index * PERIOD_NS for index in range(8)]


@pytest.fixture(scope="module")
def bag(vehicle, tmp_path_factory):
    """Under other topic names, with clouds after their images, and three bad messages."""
    path, connections = tmp_path_factory.mktemp("live") / "bag", {}
    with Writer(path, version=8) as writer:
        for index, stamp_ns in enumerate(STAMPS_NS):
            messages = vehicle.messages(stamp_ns)
            messages[LIDAR] = messages.pop(LIDAR)
            if index == 2:
                messages[CAMERA] = replace(messages[CAMERA], data=np.zeros(9, np.uint8))
            if index == 3:  # no stamp, so the time of recording stands in
                messages[CAMERA].header.stamp.sec = messages[CAMERA].header.stamp.nanosec = 0
            for order, (topic, message) in enumerate(messages.items()):
                if topic not in connections:
                    name = topic if "tf" in topic else f"/other{topic}"
                    kind = message.__msgtype__
                    connections[topic] = writer.add_connection(name, kind, typestore=typestore())
                cdr = serialize(message)[: 30 if (index, topic) == (5, LIDAR) else None]
                writer.write(connections[topic], stamp_ns + order, cdr)
    return path


def both_ways(path, settings, duration_s=None):
    for source in (offline_results, live_results):
        with Drive(path, settings, duration_s=duration_s) as drive:
            results = [result for _, result in source(drive, settings, Intake(settings))]
        yield [(result_record(result), result.saliency.tobytes()) for result in results]


def test_live_equals_offline_on_a_faulty_bag(bag, vehicle):
    offline, live = both_ways(bag, vehicle.settings)
    assert len(live) == len(STAMPS_NS) - 1
    assert all(record["agents"] for record, _ in live)
    assert live == offline


def test_live_equals_offline_on_a_real_drive(data):
    offline, live = both_ways(data / "drives" / "kitti_junction" / "bag", Settings(), 0.35)
    assert len(live) == 4
    assert live[-1][0]["agents"] and all(live[-1][0]["inputs"][k] for k in ("calibration", "lidar"))
    assert live == offline


def test_the_player_waits_for_a_subscriber_then_plays_with_a_clock(bag, vehicle, session):
    player = session.start("bag_player", vehicle.settings, {"bag": str(bag), "use_sim_time": True})
    probe = Probe(session)
    ticks = probe.listen(Clock, "/clock")
    probe.until(lambda: probe.node.count_publishers(CAMERA))
    session.spin_until(lambda: False, 1.0)
    images = probe.listen(CompressedImage, CAMERA)
    probe.until(lambda: player.process.returncode == 0 and images and ticks)
    assert stamp_ns_of(images[0]) == STAMPS_NS[0]
    assert ticks[-1].clock.sec == 50
