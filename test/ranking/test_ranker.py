import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from caption_check import CLAIMS, EGO_CLAIMS, RESPONSES, false_claims, false_claims_in
from track_scenes import Mover, last_agents, records, table
from typer.testing import CliRunner

from drivesal_ros.cli import app
from drivesal_ros.errors import DrivesalError
from drivesal_ros.inputs.track_table import read_track_table, write_track_table
from drivesal_ros.ranking.config import ModelConfig
from drivesal_ros.ranking.model import JointModel, load_model
from drivesal_ros.ranking.phrases import PHRASES, SLOT_SPANS
from drivesal_ros.ranking.streams import roi_align
from drivesal_ros.scene.vocabulary import Answer, Intention, Light
from drivesal_ros.synthetic.random_scenes import random_scenario
from drivesal_ros.training.ranking.noise import mirrored
from drivesal_ros.training.ranking.recipe import FIRST_TEST_SCENE


@pytest.fixture(scope="module", params=["default", "generated"])
def model(request):
    return load_model(request.param)


def junction(number, step_s=0.2):
    scenario = random_scenario(FIRST_TEST_SCENE + number)
    return [scenario.truth(time_s) for time_s in np.arange(2, 6, step_s)]


def test_a_crossing_pedestrian_outranks_a_lead_car_which_outranks_a_parked_one(model):
    movers = [Mover("pedestrian", 16, -2, 0, 1.4), Mover("car", 30, 0, 8), Mover("car", 22, 6.5)]
    agents = last_agents(table(movers), model)
    assert [a["rank"] for a in agents] == [1, 2, 3]
    assert (agents[0]["level"], agents[0]["response"]) == ("high", "yielding")
    assert agents[2]["level"] in ("low", "none")


def test_our_red_light_is_high_and_a_side_roads_is_not(model):
    lights = [Mover("traffic_light", 25, -4), Mover("traffic_light", 28, 9)]
    frames = table(lights, 5, light=Light.RED, facing=[Answer.YES, Answer.NO])
    ours, theirs = last_agents(frames, model)
    assert ours["level"] == "high"
    assert "showing red" in ours["caption"]
    assert theirs["level"] in ("low", "none")


@pytest.mark.parametrize("side", [Intention.LEFT, Intention.RIGHT])
def test_a_pedestrian_on_a_side_crossing_matters_more_when_we_turn_that_way(model, side):
    walker = [Mover("pedestrian", 10, 8 if side is Intention.LEFT else -8, 1.3)]
    straight, turning = (
        last_agents(table(walker, 3.5, intention=intention), model)[0]
        for intention in (Intention.STRAIGHT, side)
    )
    assert turning["score"] > straight["score"] + 0.1


def test_left_hand_traffic_is_ranked_as_right_hand_traffic(model):
    frames = junction(0)
    right, left = (last_agents(f, model) for f in (frames, [mirrored(f) for f in frames]))
    assert [a["score"] for a in left] == pytest.approx([a["score"] for a in right], abs=0.08)


def test_a_frames_result_does_not_depend_on_later_frames():
    frames = junction(1)
    assert records(frames)[:9] == records(frames[:9])


def test_row_order_track_ids_and_votes_do_not_matter(tmp_path):
    def ranked(name, lines):
        (tmp_path / name).write_text("\n".join(lines))
        out = tmp_path / f"{name}.jsonl"
        done = CliRunner().invoke(app, ["rank", str(tmp_path / name), "--out", str(out)])
        assert done.exit_code == 0
        return [json.loads(line) for line in out.read_text().splitlines()]

    write_track_table(tmp_path / "table", junction(2))
    header, *rows = [line.split(",") for line in (tmp_path / "table").read_text().splitlines()]
    plain = ranked("plain", map(",".join, [header, *rows]))
    for row in rows:
        row[header.index("track")] = str(900 - int(row[header.index("track")]))
        row[header.index("votes")] = "HH?"
    np.random.default_rng(0).shuffle(rows)
    changed = ranked("changed", map(",".join, [header, *rows]))
    for agent in (agent for record in changed for agent in record["agents"]):
        agent["track"] = 900 - agent["track"]
    assert changed == plain
    assert sum(len(record["agents"]) for record in plain) == len(rows)


def test_rank_keeps_an_earlier_result_unless_asked(tmp_path):
    write_track_table(tmp_path / "t.csv", table([Mover("car", 20, 0)]))
    (out := tmp_path / "out.jsonl").write_text("earlier")
    command = ["rank", str(tmp_path / "t.csv"), "--out", str(out)]
    assert "--overwrite" in str(CliRunner().invoke(app, command).exception)
    assert out.read_text() == "earlier"
    assert CliRunner().invoke(app, [*command, "--overwrite"]).exit_code == 0


def test_not_even_an_untrained_captioner_can_contradict_the_fields():
    torch.manual_seed(0)
    lines = [
        line for n in range(8) for line in records(junction(n, 1.0), JointModel(ModelConfig()))
    ]
    assert sum(a["caption"] is not None for line in lines for a in line["agents"]) > 200
    assert false_claims_in(lines) == []


def test_the_caption_check_knows_every_phrase_and_catches_a_lie():
    claims = set(PHRASES[SLOT_SPANS[3].start :]) - {""}
    assert claims == {*CLAIMS, *RESPONSES, *EGO_CLAIMS}
    (agent,) = last_agents(table([Mover("car", 20, 0)]))
    assert "in the ego lane" in false_claims(agent | {"lane": "left_other"})


def test_captions_on_real_tracks_agree_with_their_fields(data):
    frames = read_track_table(data / "tracks/av2_adcf7d18.csv")[:40]
    frames += read_track_table(data / "rated/kitti_0051.csv")[:200]
    assert false_claims_in(records(frames)) == []


def test_no_agents_unplaced_agents_and_a_crowd_all_get_a_result():
    assert records(table([]))[-1]["agents"] == []
    rng = np.random.default_rng(0)
    frames = table([Mover("pedestrian", *rng.uniform(-40, 40, 2)) for _ in range(200)], frames=3)
    frames[-1].agents.position_m[0] = np.nan
    agents = records(frames)[-1]["agents"]
    assert [a["rank"] for a in agents] == list(range(1, 201))
    assert all(0 <= a["score"] <= 1 and not false_claims(a) for a in agents)


def test_roi_align_equals_torchvisions():
    from torchvision import ops

    features, boxes = torch.rand(3, 9, 20), torch.tensor([[0.1, 0.2, 0.5, 0.9], [0, 0, 1, 1]])
    cells = boxes * torch.tensor([20, 9, 20, 9])
    expected = ops.roi_align(features[None], [cells], 2, sampling_ratio=2, aligned=True)
    torch.testing.assert_close(roi_align(features, boxes), expected)


def test_a_missing_or_mismatched_weight_file_is_an_error(tmp_path):
    with pytest.raises(DrivesalError, match="does not exist"):
        load_model(str(tmp_path / "none.safetensors"))
    model = JointModel(ModelConfig())
    model.config = replace(model.config, hidden=32)
    model.save(tmp_path / "wrong.safetensors")
    with pytest.raises(DrivesalError, match="do not fit"):
        load_model(str(tmp_path / "wrong.safetensors"))
    torch.save(model.state_dict(), tmp_path / "pickle.pt")
    with pytest.raises(DrivesalError, match="not a safetensors file"):
        load_model(str(tmp_path / "pickle.pt"))
