import cv2
import numpy as np
import pytest
from PIL import Image
from saliency_samples import HEIGHT, WIDTH, drivesal, spot

from drivesal_ros.errors import DrivesalError


@pytest.fixture
def image(tmp_path):
    cv2.imwrite(str(tmp_path / "road.png"), spot(20, 15))
    return tmp_path / "road.png"


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def test_writes_16_bit_grey_at_the_images_size_for_each_layer(image, tmp_path):
    for layer in ("gaze", "sage"):
        drivesal("saliency", image, "--out", tmp_path / layer, "--layer", layer)
    gaze, sage = read(tmp_path / "gaze/road.png"), read(tmp_path / "sage/road.png")
    assert (gaze.dtype, gaze.shape, gaze.max()) == (np.uint16, (HEIGHT, WIDTH), 65535)
    assert gaze.min() > 0
    assert sage.shape == gaze.shape
    assert not np.array_equal(sage, gaze)


def test_grey_alpha_16_bit_and_rotated_files_give_the_same_map(image, tmp_path):
    pixels = spot(20, 15)
    cv2.imwrite(str(tmp_path / "grey.png"), pixels[..., 0])
    cv2.imwrite(str(tmp_path / "alpha.png"), cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA))
    cv2.imwrite(str(tmp_path / "deep.tif"), pixels.astype(np.uint16) * 257)
    exif = Image.Exif()
    exif[0x0112] = 6  # shown turned clockwise
    Image.fromarray(np.rot90(pixels)).save(tmp_path / "turned.JPG", exif=exif, quality=100)
    drivesal("saliency", tmp_path, "--out", tmp_path / "maps")
    plain = read(tmp_path / "maps/road.png")
    for name in ("grey", "alpha", "deep"):
        assert np.array_equal(read(tmp_path / f"maps/{name}.png"), plain)
    turned = read(tmp_path / "maps/turned.png")
    assert turned.shape == plain.shape
    assert np.corrcoef(turned.ravel(), plain.ravel())[0, 1] > 0.9


@pytest.mark.parametrize("content", [b"", b"no picture"])
def test_an_unreadable_file_is_named_and_the_rest_are_written(image, tmp_path, content):
    (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(DrivesalError, match=r"bad\.jpg is not an image.*Wrote 1 of 2"):
        drivesal("saliency", tmp_path / "bad.jpg", image, "--out", tmp_path / "maps")
    assert [path.name for path in (tmp_path / "maps").iterdir()] == ["road.png"]


def test_nothing_is_written_for_a_missing_file_or_a_shared_stem(image, tmp_path):
    with pytest.raises(DrivesalError, match=r"gone\.jpg does not exist"):
        drivesal("saliency", image, tmp_path / "gone.jpg", "--out", tmp_path / "maps")
    cv2.imwrite(str(tmp_path / "road.jpg"), spot(20, 15))
    with pytest.raises(DrivesalError, match="Several images"):
        drivesal("saliency", image, tmp_path / "road.jpg", "--out", tmp_path / "maps")
    assert not (tmp_path / "maps").exists()


def test_an_empty_folder_is_an_error_beside_other_images_too(image, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(DrivesalError, match="empty holds no images"):
        drivesal("saliency", image, tmp_path / "empty", "--out", tmp_path / "maps")


def test_an_earlier_map_goes_only_when_asked_and_an_input_never(image, tmp_path):
    earlier = tmp_path / "maps/road.png"
    earlier.parent.mkdir()
    earlier.write_text("earlier")
    with pytest.raises(DrivesalError, match="--overwrite"):
        drivesal("saliency", image, "--out", earlier.parent)
    assert earlier.read_text() == "earlier"
    drivesal("saliency", image, "--out", earlier.parent, "--overwrite")
    assert read(earlier).shape == (HEIGHT, WIDTH)
    with pytest.raises(DrivesalError, match="would replace the image"):
        drivesal("saliency", image, "--out", tmp_path, "--overwrite")


def test_out_must_be_a_folder_and_weights_must_be_ours(image, tmp_path):
    with pytest.raises(DrivesalError, match="not a folder"):
        drivesal("saliency", image, "--out", image)
    with pytest.raises(DrivesalError, match="not a safetensors file"):
        drivesal("saliency", image, "--out", tmp_path / "maps", "--weights", image)
