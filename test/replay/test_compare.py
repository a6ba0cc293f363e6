import json

import pytest
from typer.testing import CliRunner

from drivesal_ros.cli import app
from drivesal_ros.errors import DrivesalError
from drivesal_ros.replay.compare import compare_runs


def agent(track, x, level, **changes):
    fields = {"class": "car", "score": 0.5, "position": [x, 0, 1], "box": None, "caption": None}
    return {"track": track, "level": level} | fields | changes


USUAL = [agent(1, 10, "high"), agent(2, 20, "low"), agent(3, 30, "none")]


def run(path, *frames):
    lines = [json.dumps({"stamp_ns": n, "agents": agents}) for n, agents in enumerate(frames)]
    path.write_text("\n".join(lines))
    return path


@pytest.mark.parametrize(
    ("agents", "kind", "counts"),
    [
        ([agent(7, 10.3, "high"), agent(8, 20, "low")], "unimportant agents only in A", False),
        ([USUAL[0], agent(2, 20, "low", caption="new"), USUAL[2]], "captions reworded", False),
        ([agent(1, 10, "medium"), *USUAL[1:]], "level high to medium", True),
        ([USUAL[1], USUAL[0], USUAL[2]], "first agent changed", True),
        ([USUAL[0], USUAL[2]], "agents only in A", True),
        ([*USUAL, agent(4, 5, "low")], "agents only in B", True),
        ([USUAL[0], USUAL[1] | {"class": "bus"}, USUAL[2]], "class changed", True),
    ],
)
def test_each_kind_of_change_is_told_apart_whatever_the_ids(tmp_path, agents, kind, counts):
    found = compare_runs(run(tmp_path / "a", USUAL, []), run(tmp_path / "b", agents, []))
    assert [name.partition(" (")[0] for name in found.counts] == [kind]
    assert (found.frames, found.changed_frames) == (2, counts)


def test_agents_without_positions_match_by_box(tmp_path):
    def seen(track, left):
        return agent(track, 0, "low", position=None, box=[left, 0, left + 40, 40])

    a = run(tmp_path / "a", [seen(1, 0)], [seen(1, 0)])
    assert compare_runs(a, run(tmp_path / "b", [seen(2, 3)], [seen(1, 90)])).changed_frames == 1


def test_the_exit_status_follows_the_threshold_and_lost_frames_count(tmp_path):
    a, b = str(run(tmp_path / "a", *[USUAL] * 4)), str(run(tmp_path / "b", *[USUAL] * 3))

    def status(*arguments):
        return CliRunner().invoke(app, ["compare", *arguments]).exit_code

    assert (status(a, a), status(a, b), status(b, a)) == (0, 3, 3)
    assert status(a, b, "--threshold", "0.25") == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"stamp_ns": 0, "age', "line 1, is not a frame"), ('{"format_version": 99}', "later")],
)
def test_a_file_that_is_cut_or_too_new_is_refused(tmp_path, text, cause):
    (tmp_path / "b").write_text(text)
    with pytest.raises(DrivesalError, match=cause):
        compare_runs(run(tmp_path / "a", USUAL), tmp_path / "b")
