import numpy as np
import pytest
from typer.testing import CliRunner

from drivesal_ros.cli import app
from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.intake import Intake
from drivesal_ros.inputs.track_table import read_track_table
from drivesal_ros.replay.drive import Drive
from drivesal_ros.scene.transforms import planar, transform_points
from drivesal_ros.scene.vocabulary import AgentClass, Colour
from drivesal_ros.settings.files import load_settings
from drivesal_ros.synthetic import scenes
from drivesal_ros.synthetic.driving import Driver
from drivesal_ros.synthetic.junction import Arm, Junction
from drivesal_ros.synthetic.recording import write_drive
from drivesal_ros.synthetic.script import Look, Script
from drivesal_ros.synthetic.sensors import Rig, Sensors

pytest.importorskip("embreex", reason="rendering needs x86-64")
RIG = Rig(camera_width_px=320)


@pytest.fixture(scope="module")
def capture():
    return Sensors(scenes.demo(), RIG).capture(2.0)


def shot_of(*placed):
    script = Script(Junction(), 1.0)
    for look, x_m, y_m in placed:
        script.stand(look, Arm.OURS, x_m, y_m, 0.5)
    script.ego(script.junction.route(Arm.OURS), -12.0, Driver(0.0))
    return Sensors(script.scenario(), Rig(camera_width_px=96)).capture(0.0)


def crop(frame, box_px):
    left, top, right, bottom = box_px.round().astype(int)
    return frame.image_rgb[top:bottom, left:right].astype(int)


def test_the_demo_shows_all_that_it_promises(capture):
    frame, truth = capture
    assert frame.image_rgb.shape == (200, 960, 3)
    promised = {"CAR", "PEDESTRIAN", "TRAFFIC_LIGHT", "STOP_SIGN"}
    assert {AgentClass(kind).name for kind in truth.agents.kind} == promised


def test_boxes_lie_on_the_pixels_of_their_agents(capture):
    frame, truth = capture
    agents = truth.agents
    red, green, blue = crop(frame, agents.box_px[agents.is_a(AgentClass.STOP_SIGN)][0]).T
    assert (red > 2 * green).mean() > 0.3
    red, green, blue = crop(frame, agents.box_px[agents.colour == Colour.BLUE][0]).T
    assert (blue > 1.5 * red).mean() > 0.3


def test_every_class_is_rendered_and_its_points_lie_in_its_box():
    kinds = [kind for kind in AgentClass if kind < AgentClass.TRAFFIC_LIGHT]
    for kind in kinds:
        frame, truth = shot_of((Look(kind), 0.0, 0.0))
        agent = truth.agents
        points_m = transform_points(frame.cloud.base_from_lidar, frame.cloud.points_m)
        local_m = transform_points(planar(0, 0, -agent.yaw_rad[0]), points_m - agent.position_m)
        outside_m = (np.abs(local_m) - agent.size_m / 2).max(axis=1)[points_m[:, 2] > 0.25]
        assert (outside_m < 0.1).sum() > 30, kind
        assert not ((outside_m > 0.25) & (outside_m < 1)).any(), kind


def test_hidden_agents_are_marked_or_left_out():
    bus, walker = Look(AgentClass.BUS), Look(AgentClass.PEDESTRIAN)
    _, truth = shot_of((bus, 3, -1.75), (walker, 14, -1.75), (Look(), 3, -7.3), (walker, -30, 0))
    assert truth.agents.track.tolist() == [1, 3]
    assert truth.occlusion[0] == 0
    assert truth.occlusion[1] > 0


def test_threads_render_what_one_thread_does(capture, monkeypatch):
    monkeypatch.setattr("torch.get_num_threads", lambda: 2)
    _, (frame, _) = Sensors(scenes.demo(), RIG).capture_all([1.8, 2.0])
    assert np.array_equal(frame.image_rgb, capture[0].image_rgb)
    assert np.array_equal(frame.cloud.points_m, capture[0].cloud.points_m)


def test_the_bag_and_its_parameters_read_back_as_the_frame(capture, tmp_path):
    frame, truth = capture
    write_drive(tmp_path, RIG, [capture])
    settings = load_settings(tmp_path / "params.yaml")
    intake = Intake(settings)
    with Drive(tmp_path / "bag", settings) as drive:
        found = [c for role, record in drive.records() for c in drive.feed(intake, role, record)]
    (read,) = (each.decode() for each in found + intake.flush())
    assert (read.stamp_ns, read.intention) == (frame.stamp_ns, frame.intention)
    assert read.ego.speed_mps == pytest.approx(frame.ego.speed_mps)
    assert read.camera.lens == frame.camera.lens
    assert read.camera.base_from_optical == pytest.approx(frame.camera.base_from_optical)
    assert read.cloud.base_from_lidar == pytest.approx(frame.cloud.base_from_lidar)
    assert np.array_equal(read.cloud.points_m, frame.cloud.points_m)
    assert np.abs(read.image_rgb.astype(int) - frame.image_rgb).mean() < 3
    (table,) = read_track_table(tmp_path / "truth.csv")
    assert table.agents.box_px == pytest.approx(truth.agents.box_px, abs=1e-3)


def test_generate_replaces_an_earlier_drive_only_when_asked(tmp_path):
    command = ["generate", "--out", str(tmp_path), "--scene", "random", "--width", "192"]
    assert CliRunner().invoke(app, [*command, "--frames", "1"]).exit_code == 0
    assert "--overwrite" in str(CliRunner().invoke(app, command).exception)
    assert CliRunner().invoke(app, [*command, "--frames", "2", "--overwrite"]).exit_code == 0
    assert len(read_track_table(tmp_path / "truth.csv")) == 2
    assert {path.name for path in tmp_path.iterdir()} == {"bag", "truth.csv", "params.yaml"}


def test_a_recorded_bag_is_never_replaced(capture, tmp_path):
    (tmp_path / "bag").mkdir()
    (tmp_path / "bag" / "metadata.yaml").write_text("a real drive")
    (tmp_path / "params.yaml").touch()
    with pytest.raises(DrivesalError, match="not part of a generated drive"):
        write_drive(tmp_path, RIG, [capture], overwrite=True)
    assert (tmp_path / "bag" / "metadata.yaml").read_text() == "a real drive"
