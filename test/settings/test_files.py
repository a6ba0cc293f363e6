import pytest

from drivesal_ros.errors import DrivesalError
from drivesal_ros.settings import Settings
from drivesal_ros.settings.files import changed, load_settings, save_settings

NESTED = """/**:
  ros__parameters:
    vehicle:
      width_m: 2.5
    inputs:
      lidar:
        position_m: [1, 0, 2]
"""
DOTTED = "vehicle.width_m: 2.5\ninputs.lidar.position_m: [1.0, 0.0, 2.0]\n"


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8", **overrides):
        (tmp_path / "params.yaml").write_bytes(text.encode(encoding))
        return load_settings(tmp_path / "params.yaml", overrides)

    return load


@pytest.mark.parametrize(
    "text",
    [
        NESTED,
        DOTTED,
        NESTED.replace("\n", "\r\n\r\n"),
        "\ufeff---\n# mine\n" + NESTED,
        NESTED.replace("/**", "/car/perception"),
        NESTED.replace("2.5", "25e-1"),
        NESTED + "    use_sim_time: true\n    outputs:\n",
        NESTED + "rviz2:\n  ros__parameters:\n    theirs: 1\n",
        "perception:\n  ros__parameters:\n    vehicle.width_m: 2.5\n"
        + NESTED.replace("2.5", "1.0"),
    ],
)
def test_every_way_to_write_a_file_gives_the_same_settings(load, text):
    assert changed(load(text)) == {"vehicle.width_m": 2.5, "inputs.lidar.position_m": [1, 0, 2]}


def test_utf16_and_empty_files_are_read(load):
    assert load(NESTED, "utf-16") == load(NESTED)
    assert load("") == load("# nothing yet\n") == Settings()


def test_overrides_win_and_saving_loses_nothing(load, tmp_path):
    settings = load(NESTED, device="cpu", **{"vehicle.width_m": 2.0})
    assert (settings.device, settings.vehicle.width_m) == ("cpu", 2.0)
    save_settings(tmp_path / "saved.yaml", settings)
    assert load_settings(tmp_path / "saved.yaml") == settings


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (NESTED.replace("width_m", "widht_m"), "'vehicle.widht_m' is not .* vehicle.width_m"),
        ("wheelbase_m: 3", "Did you mean vehicle.wheelbase_m"),
        ("Vehicle.Width_m: 3", "Did you mean vehicle.width_m"),
        (NESTED.replace("ros__", "ros_"), "two underscores"),
        (NESTED.replace("/**", "planner"), "none for our nodes"),
        (NESTED.replace("2.5", "2,5"), "vehicle.width_m is '2,5'"),
        (NESTED.replace("2.5", "-1"), "width_m is '-1': it must be greater than 0"),
        (NESTED.replace("2.5", "true"), "width_m is 'True'"),
        (NESTED.replace("2.5", ""), "line 4.*has no value"),
        (NESTED.replace("[1, 0, 2]", "[1,5, 0, 2]"), "inputs.lidar: position_m needs three"),
        (DOTTED + "vehicle.width_m: 3.0", "line 3.*set twice"),
        (NESTED.replace("    vehicle", "\tvehicle"), "not valid YAML.*line 3"),
        ("inputs.camera.fx_px: 900", "projection must be"),
        ("just words", "expected `name: value`"),
        ("device: gpu", "device is 'gpu': it must be auto, cpu, cuda or cuda:N"),
        ("device: !!python/object/apply:os.getcwd []", "device"),
        ("a: &a [1, 1]\nb: [*a, *a]", "alias"),
        pytest.param("a: " + "[" * 50_000, "nested deeper", id="deep"),
        pytest.param("# " * 200_000, "over the limit", id="large"),
    ],
)
def test_a_fault_is_one_line_that_names_it(load, text, cause):
    with pytest.raises(DrivesalError, match=cause) as error:
        load(text)
    assert "\n" not in str(error.value)
