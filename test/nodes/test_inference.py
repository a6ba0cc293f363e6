import threading
from types import SimpleNamespace

import pytest
import torch
from ros_probe import Probe
from sample_results import sample_result

from drivesal_ros.inputs.intake import Intake
from drivesal_ros.inputs.roles import Role
from drivesal_ros.nodes.inference import Inference
from drivesal_ros.nodes.outlets import Outlets
from drivesal_ros.nodes.toy_vehicle import CAMERA
from drivesal_ros.nodes.worker import Worker
from drivesal_ros.outputs.messages import read_result
from drivesal_ros.outputs.records import result_record


def test_the_worker_takes_the_newest_job_and_counts_the_rest():
    done, started, released = [], threading.Event(), threading.Event()

    def work(job):
        started.set()
        released.wait()
        done.append(job)

    worker = Worker(work)
    worker.submit(0)
    started.wait()
    for job in (1, 2, 3):
        worker.submit(job)
    released.set()
    worker.wait()
    worker.close()
    assert (done, worker.dropped) == ([0, 3], 2)


@pytest.mark.parametrize(
    ("error", "code"), [(torch.cuda.OutOfMemoryError(), "out_of_memory"), (KeyError(), "failed")]
)
def test_a_failure_costs_one_frame_and_the_next_arrives_whole(session, vehicle, error, code):
    def process(frame):
        if frame.stamp_ns == 1:
            raise error
        return sample_result()

    session.node.settings = vehicle.settings
    intake, outlets, probe = Intake(vehicle.settings), Outlets(session.node), Probe(session)
    pipeline = SimpleNamespace(device="cuda", process=process)
    inference = Inference(session.node, pipeline, outlets, intake.health)
    for stamp_ns in (1, 2):
        for capture in intake.add(Role.CAMERA, vehicle.messages(stamp_ns)[CAMERA], stamp_ns):
            inference.submit(capture)
            inference.worker.wait()
    inference.worker.close()
    assert (inference.failed, inference.results) == (1, 1)
    assert ("pipeline", 2, code) in [(f.input, f.level, f.code) for f in intake.health.findings()]
    probe.until(lambda: probe.agents)
    assert result_record(read_result(probe.agents[0])) == result_record(sample_result())


def test_a_frame_that_takes_long_is_reported_while_it_lasts(session, vehicle, monkeypatch):
    def process(frame):
        during.extend(finding.code for finding in inference.findings())
        return sample_result()

    monkeypatch.setattr("drivesal_ros.nodes.inference._SLOW_S", 0.0)
    session.node.settings, intake, during = vehicle.settings, Intake(vehicle.settings), []
    pipeline = SimpleNamespace(device="cpu", process=process)
    inference = Inference(session.node, pipeline, Outlets(session.node), intake.health)
    for stamp_ns in (1, 2):
        (capture,) = intake.add(Role.CAMERA, vehicle.messages(stamp_ns)[CAMERA], stamp_ns)
        inference.submit(capture)
        inference.worker.wait()
    inference.worker.close()
    assert during == ["warming_up", "slow"] and not inference.findings()
