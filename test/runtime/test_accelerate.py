import os
import subprocess
import sys

import pytest
import torch
from torch import nn

from drivesal_ros.errors import DrivesalError
from drivesal_ros.runtime.accelerate import accelerate
from drivesal_ros.runtime.folding import fold_batch_norm

CPU = torch.device("cpu")


def small_network():
    torch.manual_seed(0)
    norm = nn.BatchNorm2d(16)
    norm.running_mean.normal_(0, 0.2)
    norm.running_var.uniform_(0.5, 2)
    layers = [
        nn.Conv2d(3, 16, 3),
        norm,
        nn.ReLU(),
        nn.MaxPool2d(3, 1, 1),
        nn.Conv2d(16, 16, 3),
        nn.ReLU(),
    ]
    return nn.Sequential(*layers, nn.Conv2d(16, 4, 1)).eval()


def picture(height=20, width=24, seed=1):
    return torch.rand(1, 3, height, width, generator=torch.Generator().manual_seed(seed))


def never():
    raise AssertionError("the network was built although it is cached")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DRIVESAL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_folding_removes_the_norm_and_keeps_the_answer():
    folded = fold_batch_norm(small_network(), [picture()])
    assert not any(isinstance(module, nn.BatchNorm2d) for module in folded.modules())
    torch.testing.assert_close(folded(picture()), small_network()(picture()))


@pytest.mark.parametrize("precision", ["fast", "float32"])
@torch.inference_mode()
def test_answers_match_plain_pytorch_at_each_shape(precision):
    network = accelerate(small_network, "small", "a", CPU, precision)
    for image in (picture(), picture(30, 12)):
        torch.testing.assert_close(network(image)[0], small_network()(image))


def test_a_second_start_builds_nothing_and_new_weights_do(cache):
    first = accelerate(small_network, "small", "a", CPU, "fast", any_size=True)(picture())
    again = accelerate(never, "small", "a", CPU, "fast", any_size=True)
    assert torch.equal(again(picture())[0], first[0])
    assert again(picture(30, 12))[0].shape == (1, 4, 26, 8)
    accelerate(small_network, "small", "b", CPU, "fast", any_size=True)(picture())
    assert len(list(cache.glob("*.onnx"))) == 2


START = """
import time, torch
from drivesal_ros.runtime.accelerate import accelerate

def build():
    print("built")
    time.sleep(2)
    return torch.nn.Conv2d(3, 4, 3)

network = accelerate(build, "small", "a", torch.device("cpu"), "fast")
print("ready", flush=True)
input()
print(network(torch.ones(1, 3, 8, 8))[0].sum().item())
"""


def test_two_processes_that_start_at_once_build_once_and_agree():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen([sys.executable, "-c", START], **pipes) for _ in range(2)]
    assert [process.stdout.readline() for process in processes] == ["ready\n"] * 2
    for process in processes:
        print(file=process.stdin, flush=True)
    first, second = (process.communicate()[0].split() for process in processes)
    assert (first + second).count("built") == 1
    assert first[-1] == second[-1] != "built"


def test_a_damaged_cache_file_is_built_again(cache):
    before = accelerate(small_network, "small", "a", CPU, "fast")(picture())[0]
    (file,) = cache.glob("*.onnx")
    file.write_bytes(file.read_bytes()[:100])
    assert torch.equal(accelerate(small_network, "small", "a", CPU, "fast")(picture())[0], before)


def test_an_unwritable_cache_names_the_way_out(cache):
    cache.write_text("a file, not a folder")
    with pytest.raises(DrivesalError, match="DRIVESAL_CACHE"):
        accelerate(small_network, "small", "a", CPU, "fast")(picture())


def test_telemetry_is_off_before_onnx_runtime_is_imported():
    code = (
        "import os, sys, drivesal_ros.runtime.accelerate;"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    )
    clean = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    output = subprocess.check_output([sys.executable, "-c", code], env=clean, text=True)
    assert output.split() == ["1", "False"]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_gpu_graph_matches_the_cpu_on_new_inputs():
    network = accelerate(small_network, "small", "a", torch.device("cuda"), "fast")
    images = [picture(), picture(seed=2), picture(30, 12)]
    answers = [network(image.cuda())[0] for image in images]
    for image, answer in zip(images, answers, strict=True):
        torch.testing.assert_close(answer.cpu(), small_network()(image), atol=5e-3, rtol=0)


def test_an_int8_trunk_stays_close_to_float32(cache):
    def samples():
        return [picture(seed=seed) for seed in (5, 6)]

    answer = accelerate(small_network, "small", "a", CPU, "fast", int8_samples=samples)(picture())
    exact = small_network()(picture())
    assert 1e-5 < (answer[0] - exact).norm() / exact.norm() < 0.03


def test_int8_linear_layers_stay_close_to_float32():
    layers = nn.Sequential(nn.Linear(24, 32), nn.GELU(), nn.Linear(32, 8))
    answer = accelerate(lambda: layers, "linear", "a", CPU, "fast", int8_linear=True)(picture())
    exact = layers(picture())
    assert 1e-5 < (answer[0] - exact).norm() / exact.norm() < 0.03
