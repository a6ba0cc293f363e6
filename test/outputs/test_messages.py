from dataclasses import asdict, replace

import numpy as np
import pytest
from sample_results import sample_result

from drivesal_ros.errors import DrivesalError
from drivesal_ros.outputs import messages
from drivesal_ros.outputs.typestore import serialize, typestore
from drivesal_ros.scene import vocabulary as words
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.ego import EgoState

WORDS = {
    "ACTION": words.Action,
    "AGE": words.Age,
    "ANSWER": words.Answer,
    "CLASS": words.AgentClass,
    "COLOUR": words.Colour,
    "DIRECTION": words.Direction,
    "INTENTION": words.Intention,
    "LANE": words.Lane,
    "LEVEL": words.Level,
    "LIGHT": words.Light,
    "RESPONSE": words.Response,
    "SOURCE": words.IntentionSource,
    "SUBTYPE": words.Subtype,
    "TURN_SIGNAL": words.TurnSignal,
}


def over_the_wire(message):
    return typestore().deserialize_cdr(serialize(message), message.__msgtype__)


def round_trip(result):
    built = messages.agents_message(result), messages.saliency_message(result)
    return messages.read_result(*map(over_the_wire, built))


def test_constants_equal_the_vocabulary():
    covered = set()
    for name, (constants, _) in typestore().fielddefs.items():
        if name.startswith("drivesal_ros/"):
            found = {key: value for key, _, value in constants if key != "FORMAT_VERSION"}
            prefixes = {p for p in WORDS if any(key.startswith(f"{p}_") for key in found)}
            assert found == {f"{p}_{word.name}": word for p in prefixes for word in WORDS[p]}
            covered |= {WORDS[prefix] for prefix in prefixes}
    assert covered == set(words.Word.__subclasses__())


@pytest.mark.parametrize("tracks", [(), (7, 3, 2**40, 5)])
def test_a_result_survives_the_messages(tracks):
    result = sample_result(tracks)
    np.testing.assert_equal(asdict(round_trip(result)), asdict(result))


def test_unknown_stays_unknown():
    result = sample_result()
    result = replace(result, ranking=replace(result.ranking, agents=Agents.of(4)), ego=EgoState())
    np.testing.assert_equal(asdict(round_trip(result)), asdict(result))
    assert not messages.agents_message(result).has_ego


def test_headers_keep_the_image_stamp():
    result = sample_result()
    agents, saliency = messages.agents_message(result, "car"), messages.saliency_message(result)
    assert (agents.header.stamp.sec, agents.header.stamp.nanosec) == (1_317_042_272, 345_808_896)
    assert saliency.header.stamp == agents.header.stamp
    assert (agents.header.frame_id, saliency.header.frame_id) == ("car", "front_optical")
    assert (saliency.encoding, saliency.step) == ("mono8", 32)
    assert [agent.rank for agent in agents.agents] == [1, 2, 3, 4]


def test_a_later_format_is_refused():
    message = messages.agents_message(sample_result())
    with pytest.raises(DrivesalError, match="later drivesal_ros"):
        messages.read_result(replace(message, format_version=message.format_version + 1))


def test_tracks_flag_a_velocity_only_where_it_is_known():
    agents = Agents.of(2, track=[1, 2], velocity_mps=[[1, 2], [np.nan, np.nan]])
    message = over_the_wire(messages.tracks_message(agents, 5))
    assert [agent.has_velocity for agent in message.agents] == [True, False]
