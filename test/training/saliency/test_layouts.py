import numpy as np
import pytest
from saliency_samples import (
    HEIGHT,
    WIDTH,
    bdda_folder,
    dreyeve_folder,
    fixation_folder,
    spot,
    spot_x,
)

from drivesal_ros.errors import DrivesalError
from drivesal_ros.training.saliency import videos
from drivesal_ros.training.saliency.examples import GAZE_SIZE
from drivesal_ros.training.saliency.experiment import splits
from drivesal_ros.training.saliency.layouts import find_examples
from drivesal_ros.training.saliency.views import crop_of


def centre_px(values):
    """Of the bright part of a map or picture, as x and y on the sample images."""
    rows, columns = np.nonzero(values > 0.6 * values.max())[:2]
    y, x = (np.array([rows.mean(), columns.mean()]) + 0.5) / values.shape[:2]
    return x * WIDTH - 0.5, y * HEIGHT - 0.5


def test_a_fixation_becomes_a_bell_of_sigma_4_at_160_by_128(tmp_path):
    fixation_folder(tmp_path, 1)
    (tmp_path / "fixations.csv").write_text("image,x,y\n0.png,16.1,24.1\n0.png,-5,900\n")
    (example,) = find_examples(tmp_path)
    gaze = example.gaze()
    assert gaze.shape == GAZE_SIZE
    assert example.fixations().sum() == example.fixations()[64, 40] == 1
    assert gaze[64, 44] / gaze[64, 40] == pytest.approx(np.exp(-0.5))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("file,x,y\n0.png,1,1", "line 2: expected the columns"),
        ("image,x,y\n0.png,1,1\n0.png,left,1", "line 3"),
        ("image,x,y\n9.png,1,1", r"9\.png, which does not exist"),
        ("image,x,y\n0.png,500,500", "No fixation"),
        ("image,x,y\n", "gives no examples"),
    ],
)
def test_a_bad_fixation_table_is_explained(tmp_path, table, message):
    (fixation_folder(tmp_path, 1) / "fixations.csv").write_text(table)
    with pytest.raises(DrivesalError, match=message):
        find_examples(tmp_path)[0].gaze()


@pytest.mark.parametrize("layout", [bdda_folder, dreyeve_folder])
def test_gaze_lies_on_its_frame_in_time_and_place(tmp_path, layout):
    examples = find_examples(layout(tmp_path))
    assert len(examples) == 6
    for example, time_s in zip(examples, (0.5, 1.5), strict=False):
        for values in (example.image(), example.gaze()):
            assert centre_px(values) == pytest.approx((spot_x(time_s), 12), abs=1.1)
    clip = examples[1].clip(16)
    assert len(clip) == 16
    assert centre_px(clip[0])[0] < centre_px(clip[-1])[0] - 8
    assert np.array_equal(clip[-1], examples[1].image())


@pytest.mark.parametrize("layout", [bdda_folder, dreyeve_folder])
def test_slow_moments_can_be_left_out(tmp_path, layout):
    examples = find_examples(layout(tmp_path), min_speed_kmh=5)
    assert [example.name[-4:] for example in examples] == ["1500"] * 3


def test_reads_the_data_sets_own_speed_files(data):
    for read, name in (
        (videos.read_bdda_speeds, "bdda_gps_1003.json"),
        (videos.read_dreyeve_speeds, "dreyeve_speed_course_coord.txt"),
    ):
        times_s, speeds_kmh = read(data / "formats" / name)
        assert times_s[0] == 0
        assert (np.diff(times_s) > 0).all()
        assert 5 < np.nanmax(speeds_kmh) < 200


def test_a_missing_gaze_video_is_named(tmp_path):
    (dreyeve_folder(tmp_path) / "37/video_saliency.avi").unlink()
    with pytest.raises(DrivesalError, match=r"37/video_saliency\.avi is missing"):
        find_examples(tmp_path)


def test_no_video_is_both_learned_and_scored(tmp_path):
    def runs(examples):
        return {example.name[:2] for example in examples}

    examples = find_examples(dreyeve_folder(tmp_path))
    ((learned, tested),) = splits(examples, 4, "test")
    assert (runs(learned), runs(tested)) == ({"01", "37"}, {"38"})
    folds = [(runs(a), runs(b)) for a, b in splits(examples, 4, "validation")]
    assert folds == [({"37"}, {"01"}), ({"01"}, {"37"})]


@pytest.mark.parametrize("view", range(8))
def test_a_view_moves_the_picture_and_its_labels_alike(view):
    image, crop = spot(28, 24), crop_of("road", view, (HEIGHT, WIDTH))
    label = crop.map((image[..., 0] > 128).astype(np.float32), GAZE_SIZE)
    assert centre_px(crop.picture(image)) == pytest.approx(centre_px(label), abs=1.5)
