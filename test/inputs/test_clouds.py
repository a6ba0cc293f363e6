from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_messages import AHEAD, CLOUD_LAYOUTS, T0, cloud
from pointcloud2 import read_points

from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.clouds import decode_points
from drivesal_ros.outputs.typestore import typestore

POINTS = np.random.default_rng(0).normal(0, 20, (24, 3)).astype(np.float32)
seeded = settings(derandomize=True, deadline=None, max_examples=25)


@pytest.mark.parametrize("layout", CLOUD_LAYOUTS)
@seeded
@given(st.sampled_from([1, 2, 8, 24]), st.integers(0, 7), st.booleans())
def test_every_layout_gives_the_points_back(layout, rows, padding, big_endian):
    points = decode_points(cloud(T0, POINTS, layout, rows, padding, big_endian))
    assert points.dtype == np.float32 and np.array_equal(points, POINTS)


def test_missing_returns_go_though_the_cloud_claims_to_be_dense():
    missing = [[np.nan, 1, 1], [1, np.inf, 1], [0, 0, 0], [1, 1, -np.inf], [3e38, 3e38, 0]]
    assert np.array_equal(decode_points(cloud(T0, np.vstack([missing, AHEAD]), rows=2)), AHEAD)


def test_an_empty_cloud_is_valid():
    assert decode_points(replace(cloud(T0, AHEAD[:0]), fields=[])).shape == (0, 3)


@pytest.mark.parametrize("row_step", [0, 9999])
def test_a_stale_row_step_is_forgiven_where_the_size_is_plain(row_step):
    message = replace(cloud(T0, POINTS, rows=2), row_step=row_step)
    assert np.array_equal(decode_points(message), POINTS)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"data": cloud().data[:-1]}, "only 35 bytes"),
        ({"fields": cloud().fields[:2]}, "x, y and z are needed"),
        ({"point_step": 8}, "z lies outside"),
        ({"fields": [replace(field, datatype=3) for field in cloud().fields]}, "not a float"),
        ({"width": 2**32 - 1, "height": 2**32 - 1}, "over the limit"),
    ],
)
def test_a_bad_cloud_is_refused_with_its_cause(changes, cause):
    with pytest.raises(DrivesalError, match=cause):
        decode_points(replace(cloud(), **changes))


@settings(seeded, max_examples=200)
@given(st.integers(0, 6), st.integers(0, 30), st.integers(0, 40), st.integers(0, 300))
def test_any_geometry_gives_finite_points_or_a_message(height, width, point_step, row_step):
    sizes = {"height": height, "width": width, "point_step": point_step, "row_step": row_step}
    with suppress(DrivesalError):
        assert np.isfinite(decode_points(replace(cloud(T0, POINTS, "hesai"), **sizes))).all()


def test_a_real_drivers_unaligned_cloud_reads_as_the_pointcloud2_library_reads_it(data):
    raw = (data / "formats/pointcloud2_step26.cdr").read_bytes()
    message = typestore().deserialize_cdr(raw, "sensor_msgs/msg/PointCloud2")
    expected = np.column_stack([read_points(message)[axis] for axis in "xyz"])
    expected = expected[np.linalg.norm(expected, axis=1) > 0]
    assert len(expected) > 10_000 and np.array_equal(decode_points(message), expected)
