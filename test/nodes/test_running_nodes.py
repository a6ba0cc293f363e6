"""One perception and one visualizer process serve all of these."""

from dataclasses import replace

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from drivesal_ros.msg import RankedAgent
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rclpy.qos import qos_profile_sensor_data
from ros_probe import Probe, values
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import Marker, MarkerArray

from drivesal_ros.nodes.session import Session
from drivesal_ros.nodes.toy_vehicle import CAMERA, LIDAR, TWIST
from drivesal_ros.outputs.typestore import stamp_ns_of


@pytest.fixture(scope="module")
def running(vehicle):
    with Session() as session:
        session.start("visualizer")
        yield session, session.start("perception", vehicle.settings)


@pytest.fixture
def probe(running, vehicle):
    probe = Probe(running[0], vehicle)
    yield probe
    probe.close()


def test_a_silent_start_names_the_topics_that_do_exist(probe, running):
    probe.node.create_publisher(CompressedImage, "/front/jpeg", 1)
    status = probe.status("camera", lambda status: "/front/jpeg" in status.message)
    assert status.level == DiagnosticStatus.ERROR
    assert "Nothing publishes /camera/image_raw" in status.message
    probe.until(lambda: "Nothing publishes /camera/image_raw" in running[1].log.read_text())


def test_a_wrong_type_is_named(probe):
    probe.node.create_publisher(String, "/camera/image_raw", 1)
    assert "std_msgs/String" in probe.fault("camera", "wrong_type").message


def test_either_mismatch_of_clocks_is_named(probe):
    assert probe.set("use_sim_time", True).successful
    assert "nothing has come on /clock" in probe.fault("clock", "no_clock").message
    assert probe.set("use_sim_time", False).successful
    probe.node.create_publisher(Clock, "/clock", 1)
    assert "use_sim_time is false" in probe.fault("clock", "clock_ignored").message


def test_a_frame_gives_agents_saliency_detections_and_figures(probe):
    maps = probe.listen(Image, "/drivesal/saliency")
    detections = probe.listen(Detection3DArray, "/drivesal/detections")
    probe.drive()
    probe.keep(probe.send, lambda: maps and detections)
    result = probe.result(lambda result: result.has_tracks and result.has_ego)
    top = result.agents[0]
    assert (top.rank, top.agent_class) == (1, RankedAgent.CLASS_PEDESTRIAN)
    assert "pedestrian" in top.caption
    assert result.header.frame_id == "base_link"
    probe.until(lambda: result.header.stamp in [image.header.stamp for image in maps])
    assert (maps[-1].encoding, max(maps[-1].data)) == ("mono8", 255)
    assert maps[-1].header.frame_id == result.camera_frame_id == "camera_optical"
    assert detections[-1].header.frame_id == "base_link"
    figures = values(probe.status("pipeline"))
    assert figures["device"].startswith(("cpu", "cuda")) and float(figures["latency_ms"]) > 0
    assert values(probe.status("lidar"))["topic"] == LIDAR


def test_a_best_effort_camera_is_followed_unless_reliable_is_demanded(probe):
    probe.drive()
    as_raw = probe.add_raw_camera(qos_profile_sensor_data, width_px=128)
    assert probe.set("node.reliability", "reliable").successful
    assert "best effort" in probe.fault("camera", "incompatible_qos").message
    assert probe.set("node.reliability", "auto").successful
    assert probe.result(edit=as_raw).image_width == 128


@pytest.mark.parametrize(("topic", "flag"), [(LIDAR, "has_lidar"), (TWIST, "has_ego")])
def test_results_go_on_flagged_without_a_sensor_and_recover(probe, topic, flag):
    probe.drive()
    assert probe.result(lambda result: not getattr(result, flag), without=topic).agents
    assert probe.result(lambda result: getattr(result, flag)).agents


def test_a_bad_image_is_counted_and_the_next_one_is_answered(probe):
    def spoil(messages):
        return messages | {CAMERA: replace(messages[CAMERA], data=np.zeros(9, np.uint8))}

    probe.drive()
    status = probe.fault("camera", "rejected", doing=lambda: probe.send(edit=spoil))
    assert int(values(status)["rejected"]) > 0
    assert probe.result()


def test_a_burst_drops_old_frames_and_counts_them(probe):
    def burst():
        sent[:] = [probe.send() for _ in range(8)]

    sent = []
    probe.drive()
    before = int(values(probe.status("pipeline"))["dropped"])
    probe.status("pipeline", lambda status: int(values(status)["dropped"]) > before, burst)
    probe.until(lambda: stamp_ns_of(probe.agents[-1]) == sent[-1])


def test_a_live_setting_changes_and_others_are_refused(probe):
    maps = probe.listen(Image, "/drivesal/saliency")
    probe.drive()
    assert probe.set("saliency.max_width_px", 32).successful
    probe.keep(probe.send, lambda: maps and maps[-1].width == 32)
    assert "greater than or equal to 16" in probe.set("saliency.max_width_px", 1).reason
    assert "cannot change while the node runs" in probe.set("device", "cuda").reason
    assert probe.set("saliency.max_width_px", 960).successful


def test_the_picture_leaves_the_node_only_while_the_overlay_is_watched(probe):
    probe.drive()
    assert probe.node.count_subscribers("/drivesal/preview") == 0
    overlays = probe.listen(Image, "/drivesal/overlay")
    probe.keep(probe.send, lambda: overlays)
    assert overlays[0].encoding == "rgb8"
    assert probe.node.count_subscribers(CAMERA) == 1
    probe.close()
    probe.until(lambda: probe.node.count_subscribers("/drivesal/preview") == 0)


def test_when_the_camera_stops_markers_clear_and_diagnostics_say_error(probe):
    def actions():
        return {marker.action for array in arrays[-1:] for marker in array.markers}

    arrays = probe.listen(MarkerArray, "/drivesal/markers")
    probe.drive()
    probe.keep(probe.send, lambda: Marker.ADD in actions())
    assert probe.fault("camera", "stopped").level == DiagnosticStatus.ERROR
    probe.until(lambda: actions() == {Marker.DELETE})
    probe.status("camera", lambda status: status.level == DiagnosticStatus.OK, probe.send)


def test_the_lifecycle_stops_and_restarts_the_work(probe):
    def change(label):
        request = ChangeState.Request(transition=Transition(label=label))
        return probe.call(ChangeState, "/perception/change_state", request).success

    probe.drive()
    state = probe.call(GetState, "/perception/get_state", GetState.Request()).current_state
    assert state.label == "active"
    assert change("deactivate")
    probe.until(lambda: probe.node.count_subscribers(CAMERA) == 0)
    assert "activate" in probe.fault("pipeline", "inactive").message
    assert change("cleanup")
    assert probe.set("ranking.weights", "/no/such.safetensors").successful
    assert not change("configure")
    assert "/no/such.safetensors" in probe.fault("pipeline", "failed").message
    assert probe.set("ranking.weights", "default").successful
    assert change("configure") and change("activate")
    assert probe.result(lambda result: result.has_calibration)
