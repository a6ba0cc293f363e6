import os
import socket
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from torch import nn

from drivesal_ros.errors import DrivesalError
from drivesal_ros.training.loop import Run, fit, is_leader

RUN = Run("line", 200, device="cpu")


def train(run, stop_after=None, rate=0.1):
    torch.manual_seed(run.seed)
    model = nn.Sequential(nn.Dropout(0.02), nn.Linear(2, 1))
    seen = []

    def draw(random):
        if len(seen) == stop_after:
            raise KeyboardInterrupt
        seen.append(torch.tensor(random.normal(size=(16, 2))).float())
        return {"x": seen[-1], "y": seen[-1] @ torch.tensor([[2.0], [-1.0]])}

    figures = fit(
        model,
        draw,
        lambda batch: (model(batch["x"]) - batch["y"]).square().mean(),
        torch.optim.SGD(model.parameters(), rate, momentum=0.5),
        run,
        validate=lambda: {"at_one": float(model(torch.ones(2)))},
    )
    return model[1].weight.detach(), figures, seen


def test_learns_and_validates():
    weight, figures, _ = train(RUN)
    assert weight[0].tolist() == pytest.approx([2, -1], abs=0.1)
    assert figures["at_one"] == pytest.approx(1, abs=0.1)


def test_the_seed_decides_the_result():
    assert torch.equal(train(RUN)[0], train(RUN)[0])
    assert not torch.equal(train(RUN)[0], train(replace(RUN, seed=1))[0])


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path):
    run = replace(RUN, checkpoint=tmp_path / "run.checkpoint", resume=True)
    with pytest.raises(KeyboardInterrupt):
        train(run, stop_after=90)
    weight, _, seen = train(run)
    assert len(seen) <= 120
    assert torch.equal(weight, train(RUN)[0])


def test_refuses_the_checkpoint_of_another_run(tmp_path):
    run = replace(RUN, checkpoint=tmp_path / "run.checkpoint", resume=True)
    train(run)
    with pytest.raises(DrivesalError, match="other options"):
        train(replace(run, identity="other data"))
    run.checkpoint.write_text("no checkpoint")
    with pytest.raises(DrivesalError, match="not a checkpoint"):
        train(run)


def test_divergence_is_an_error():
    with pytest.raises(DrivesalError, match="diverged"):
        train(RUN, rate=1e3)


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_torchrun_processes_see_other_batches_and_share_one_model(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    options = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    command = [sys.executable, "-m", "torch.distributed.run", *options, __file__, tmp_path]
    subprocess.run(command, check=True, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"})
    leader, other = (torch.load(tmp_path / f"{leads}.pt") for leads in (True, False))
    assert torch.equal(leader[0], other[0])
    assert not torch.equal(leader[2][0], other[2][0])


if __name__ == "__main__":
    torch.save(train(replace(RUN, steps=20)), f"{sys.argv[1]}/{is_leader()}.pt")
