from dataclasses import replace

import numpy as np
import pytest
from sample_results import sample_result

from drivesal_ros.outputs.detections import detections_message
from drivesal_ros.outputs.markers import ADD, DELETE, Markers
from drivesal_ros.outputs.typestore import serialize, typestore
from drivesal_ros.settings import Settings


def keys(array, action):
    return [(marker.ns, marker.id) for marker in array.markers if marker.action == action]


def without_position(result, row):
    result.ranking.agents.position_m[row] = np.nan
    return result


def test_a_track_keeps_its_id_and_one_that_left_is_deleted():
    markers = Markers(Settings())
    first = markers.update(sample_result((7, 2**40, 12)))
    second = markers.update(sample_result((12, 7)))
    seven, huge, twelve = (number for name, number in keys(first, ADD) if name == "boxes")
    assert [number for name, number in keys(second, ADD) if name == "boxes"] == [twelve, seven]
    assert set(keys(second, DELETE)) == set(keys(first, ADD)) - set(keys(second, ADD))
    assert ("boxes", huge) in keys(second, DELETE)
    assert len(set(keys(first, ADD))) == len(first.markers)
    assert typestore().deserialize_cdr(serialize(second), second.__msgtype__).markers


def test_clearing_deletes_all_that_was_shown_once():
    markers = Markers(Settings())
    shown = markers.update(sample_result())
    assert sorted(keys(shown, ADD)) == keys(markers.clear(), DELETE)
    assert markers.clear().markers == []


def test_no_agents_still_gives_the_path():
    assert keys(Markers(Settings()).update(sample_result(())), ADD) == [("path", 0)]


def test_the_level_is_shown_by_colour_and_in_words():
    result = sample_result()
    markers = Markers(Settings()).update(result).markers
    high, medium, low, _ = (marker.color for marker in markers if marker.ns == "boxes")
    assert high.r > 2 * high.g and low.g > 2 * low.r and min(medium.r, medium.g) > 2 * medium.b
    ranks = [marker.text for marker in markers if marker.ns == "ranks"]
    assert [(text[0], text.split()[-1]) for text in ranks] == [
        ("1", "high"),
        ("2", "medium"),
        ("3", "low"),
    ]
    assert next(m.text for m in markers if m.ns == "captions") == result.ranking.captions[0]


def test_unknown_values_never_reach_rviz():
    result = without_position(sample_result(), 0)
    agents = result.ranking.agents
    agents.size_m[1], agents.yaw_rad[1], agents.velocity_mps[1] = np.nan, np.nan, np.nan
    array = Markers(Settings()).update(result)
    assert "nan" not in repr(array).replace("nanosec", "")
    assert [name for name, _ in keys(array, ADD)].count("boxes") == 3


def test_detections_hold_the_placed_agents_in_rank_order():
    result = replace(without_position(sample_result(), 1), stamp_ns=5)
    agents, message = result.ranking.agents, detections_message(result, "car")
    read = typestore().deserialize_cdr(serialize(message), message.__msgtype__)
    assert [detection.id for detection in read.detections] == ["7", "12", "5"]
    box = read.detections[0].bbox
    assert (box.center.position.x, box.size.z) == (agents.position_m[0, 0], agents.size_m[0, 2])
    assert box.center.orientation.z == pytest.approx(np.sin(agents.yaw_rad[0] / 2))
    assert (read.header.frame_id, read.header.stamp.nanosec) == ("car", 5)
