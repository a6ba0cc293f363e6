"""Many bags, on local workers and on a Ray cluster."""

import json
from dataclasses import replace

import pyarrow.parquet as pq
import pytest
from made_bags import drive_messages, write_bag

from drivesal_ros.replay.fleet import folder_name, replay_fleet
from drivesal_ros.replay.job import Job
from drivesal_ros.replay.run import replay
from drivesal_ros.settings import Settings


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    """A near pedestrian, a far one, and a file that is no bag."""
    folder = tmp_path_factory.mktemp("bags")
    (folder / "broken.mcap").write_bytes(b"not a bag")
    return {
        "broken": folder / "broken.mcap",
        "near": write_bag(folder / "near", drive_messages(3, tracks=True)),
        "far": write_bag(folder / "far", drive_messages(3, tracks=True, gap_m=150.0)),
    }


@pytest.fixture(scope="module")
def alone(bags, tmp_path_factory):
    """The near bag's agents from a single run."""
    out = tmp_path_factory.mktemp("alone")
    replay(Job(bags["near"], out, Settings()))
    return (out / "agents.jsonl").read_text()


@pytest.fixture(scope="module")
def fleet(bags, tmp_path_factory):
    job = Job(bags["near"], tmp_path_factory.mktemp("fleet"), Settings())
    return job, replay_fleet(list(bags.values()), job, worker_count=2)


def errors_of(outcomes):
    return {outcome.job.bag.stem: outcome.error for outcome in outcomes if outcome.error}


def test_a_failed_bag_does_not_stop_the_rest_which_equal_single_runs(fleet, bags, alone):
    job, outcomes = fleet
    assert set(errors_of(outcomes)) == {"broken"}
    assert (job.out / folder_name(bags["near"]) / "agents.jsonl").read_text() == alone
    summary = json.loads((job.out / "fleet.json").read_text())
    assert len(summary["runs"]) == 2 and list(summary["failed"]) == [str(bags["broken"])]


def test_the_table_and_the_page_say_where_a_pedestrian_was_of_high_importance(fleet, bags):
    job, _ = fleet
    wanted = [("class", "=", "pedestrian"), ("level", "=", "high")]
    (event,) = pq.read_table(job.out / "events.parquet", filters=wanted).to_pylist()
    assert event["bag"] == str(bags["near"]) and event["track"] == 7
    link = f"{event['run']}/report.html#frame={event['peak_frame'] + 1}"
    assert link in (job.out / "index.html").read_text()


def test_a_second_run_resumes_unless_its_settings_differ(fleet, bags):
    job, _ = fleet
    sound = [bags["near"], bags["far"]]
    assert all(outcome.was_done for outcome in replay_fleet(sound, job))
    other = replay_fleet(sound, replace(job, settings=Settings(device="cpu")))
    assert all("differs in settings" in outcome.error for outcome in other)
    replay_fleet(list(bags.values()), job)  # restores the index for the other tests


def test_a_ray_cluster_gives_the_same_results(bags, alone, tmp_path):
    pytest.importorskip("ray")
    job = Job(bags["near"], tmp_path, Settings())
    outcomes = replay_fleet([bags["broken"], bags["near"]], job, ray_address="local")
    assert set(errors_of(outcomes)) == {"broken"}
    assert (tmp_path / folder_name(bags["near"]) / "agents.jsonl").read_text() == alone
