import struct
import zlib
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_messages import T0, compressed, image, pixels_as

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.images import decode_image
from drivesal_ros.settings.inputs import CameraSettings

PLAIN = CameraSettings()
RED = np.full((32, 48, 3), (200, 60, 20), np.uint8)
NOISE = np.random.default_rng(0).integers(0, 256, (32, 48, 3), np.uint8)
LOSSLESS = [order + bits for order in ("rgb", "bgr", "rgba", "bgra") for bits in ("8", "16")]
BAYER = [f"bayer_{p}{bits}" for p in ("rggb", "bggr", "gbrg", "grbg") for bits in ("8", "16")]
YUV = ["yuv422", "uyvy", "yuv422_yuy2", "yuyv", "nv12", "nv21"]
seeded = settings(derandomize=True, deadline=None, max_examples=150)


def is_red(pixels):
    return pixels.shape == RED.shape and np.abs(pixels.astype(int) - RED).max() <= 3


@pytest.mark.parametrize("encoding", LOSSLESS + BAYER + YUV)
def test_red_stays_red_with_padded_rows(encoding):
    assert is_red(decode_image(image(T0, RED, encoding, padding=5), PLAIN))


@pytest.mark.parametrize(("encoding", "pair"), [("uyvy", "5a51f051"), ("yuyv", "515a51f0")])
def test_yuv_byte_order_follows_the_standard(encoding, pair):
    data = np.frombuffer(bytes.fromhex(pair) * (32 * 24), np.uint8)
    pixels = decode_image(replace(image(T0, RED, encoding), data=data), PLAIN)
    assert np.abs(pixels.astype(int) - (255, 0, 0)).max() <= 2


@seeded
@given(st.sampled_from(LOSSLESS), st.integers(0, 9), st.booleans(), st.integers(16, 48))
def test_lossless_encodings_give_the_pixels_back(encoding, padding, big_endian, width):
    rgb = NOISE[:, :width].copy()
    message = image(T0, rgb, encoding, padding, big_endian)
    message.data.flags.writeable = False
    pixels = decode_image(message, PLAIN)
    assert np.array_equal(pixels, rgb) and pixels.flags.c_contiguous and pixels.flags.writeable


@pytest.mark.parametrize("order", "<>")
def test_twelve_bits_are_scaled_by_the_bit_depth(order):
    data = np.full(32 * 48, 2056, order + "u2").view(np.uint8)
    message = replace(image(T0, RED, "mono16", big_endian=order == ">"), data=data)
    assert (decode_image(message, CameraSettings(bit_depth=12)) == 128).all()
    assert (decode_image(message, PLAIN) == 8).all()


def test_a_mislabelled_encoding_can_be_overridden():
    message = replace(image(T0, RED, "yuyv"), encoding="yuv422")
    assert is_red(decode_image(message, CameraSettings(encoding="yuyv")))


@pytest.mark.parametrize(
    ("label", "stored", "codec"),
    [
        ("jpeg", "bgr8", ".jpg"),
        ("", "bgr8", ".png"),
        ("png", "bgr8", ".jpg"),
        ("rgb8; jpeg compressed bgr8", "bgr8", ".jpg"),
        ("rgb8; jpeg compressed ", "bgr8", ".jpg"),
        ("bgr8; png compressed rgb8", "rgb8", ".png"),
        ("bgra8; png compressed bgra8", "bgra8", ".png"),
        ("rgb16; png compressed bgr16", "bgr16", ".png"),
        ("bayer_rggb8; png compressed ", "bayer_rggb8", ".png"),
        ("bayer_gbrg8; jpeg compressed bgr8", "bgr8", ".jpg"),
    ],
)
def test_format_strings_give_the_stored_colour_order(label, stored, codec):
    assert is_red(decode_image(compressed(T0, pixels_as(RED, stored), label, codec), PLAIN))


def test_a_grey_payload_of_a_yuv_camera_is_grey():
    message = compressed(T0, NOISE[..., 0], "yuv422_yuy2; jpeg compressed mono8")
    assert np.array_equal(decode_image(message, PLAIN), NOISE[..., [0, 0, 0]])


def packet(label, data=b"\0\0\0\1gB"):
    return replace(compressed(T0, RED, label), data=np.frombuffer(data, np.uint8))


def png_that_claims(width, height):
    data = bytearray(compressed(T0, RED, "png").data)
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return packet("png", bytes(data))


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (packet("h264"), "'h264' video.*republish"),
        (replace(image(), encoding="hevc"), "'hevc' video"),
        (replace(image(), encoding="16UC1"), "'16UC1' is a depth"),
        (packet("32FC1; compressedDepth png"), "depth"),
        (replace(image(), encoding="sepia"), "'sepia' is not known"),
        (replace(image(), data=image().data[:-1]), "needs 32 rows"),
        (replace(image(), step=100), "step of 100"),
        (replace(image(), width=60_000, height=60_000), "60000x60000 is outside the limits"),
        (replace(image(), width=0), "outside the limits"),
        (png_that_claims(16_000, 16_000), "16000x16000 is outside the limits"),
        (packet("jpeg", compressed(T0, NOISE, "", ".jpg").data[:1200].tobytes()), "cut short"),
        (packet("jpeg", b""), "neither JPEG nor PNG"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(message, cause):
    with pytest.raises(DrivesalError, match=cause):
        decode_image(message, PLAIN)


@seeded
@given(st.sampled_from(LOSSLESS + BAYER + YUV), *[st.integers(0, 70)] * 2, st.integers(0, 400))
def test_any_geometry_gives_an_image_or_a_message(encoding, width, height, step):
    message = replace(image(), encoding=encoding, width=width, height=height, step=step)
    with suppress(DrivesalError):
        assert decode_image(message, PLAIN).shape == (height, width, 3)


@seeded
@given(st.sampled_from([".png", ".jpg"]), st.integers(0, 700), st.binary(min_size=1, max_size=4))
def test_corrupt_bytes_give_an_image_or_a_message(codec, at, junk):
    data = bytearray(compressed(T0, NOISE, "", codec).data)
    data[at : at + len(junk)] = junk
    with suppress(DrivesalError):
        assert decode_image(packet("", bytes(data)), PLAIN).shape[2] == 3
