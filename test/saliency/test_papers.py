import pytest
import torch
from safetensors.torch import save_file
from saliency_samples import spot
from torch import nn

from drivesal_ros.errors import DrivesalError
from drivesal_ros.pipeline import Pipeline
from drivesal_ros.saliency.maps import rescale
from drivesal_ros.saliency.metrics import cc
from drivesal_ros.saliency.network import SaliencyNetwork, save_network
from drivesal_ros.saliency.papers import NETWORKS
from drivesal_ros.saliency.papers.pretrained import load_encoder
from drivesal_ros.scene.agents import Agents
from drivesal_ros.scene.frame import Frame
from drivesal_ros.settings.files import settings_from

CPU = torch.device("cpu")


def small(name, scale=0.05):
    torch.manual_seed(0)
    return NETWORKS[name](scale)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("dreyeve", 13_515_395),
        ("bdda", 5_250),
        ("mlnet", 15_452_145),
        ("picanet", pytest.approx(47.2e6, abs=0.05e6)),
    ],
)
def test_trains_as_many_parameters_as_the_original(name, count):
    with torch.device("meta"):
        model = NETWORKS[name]()
    assert sum(p.numel() for p in model.parameters() if p.requires_grad) == count


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("dreyeve", ((448, 448), 1e-4, "Adam", 8, 20, 1)),
        ("bdda", ((576, 1024), 1e-3, "Adam", 10, 20, 1)),
        ("mlnet", ((480, 640), 1e-3, "SGD", 8, 32, 1 / 4.5)),
        ("picanet", ((224, 224), 1e-3, "SGD", 4, 20, 0.1)),
    ],
)
def test_the_recipe_is_the_supplements(name, column):
    r = NETWORKS[name].recipe
    optimiser = type(r.optimiser([nn.Parameter(torch.ones(1))], r.learning_rate)).__name__
    assert (r.size_px, r.learning_rate, optimiser, r.batch, r.epochs, r.decay(7000)) == column


@pytest.mark.parametrize(
    ("name", "scale", "steps", "haste"),
    [
        ("dreyeve", 0.05, 6, 1),
        ("bdda", 0.2, 40, 10),
        ("mlnet", 0.05, 10, 1),
        ("picanet", 0.05, 5, 10),
    ],
)
def test_learns_to_follow_a_spot(name, scale, steps, haste):
    model = small(name, scale)
    spots = [torch.from_numpy(spot(x, y)).permute(2, 0, 1) for x, y in ((16, 14), (48, 34))]
    targets = (torch.stack(spots)[:, 0] > 128).float()
    clips = rescale(4 * targets - 0.2, model.size_px)[:, None, None].expand(-1, 1, 3, -1, -1)

    def agreement():
        with torch.no_grad():
            return cc(rescale(model(clips), targets.shape[1:]), targets).min()

    before = agreement()
    optimiser = model.recipe.optimiser(model.parameters(), haste * model.recipe.learning_rate)
    for _ in range(steps):
        optimiser.zero_grad()
        model.loss(clips, targets).backward()
        optimiser.step()
    assert agreement() > max(before + 0.1, 0.3)


@pytest.mark.parametrize("name", NETWORKS)
def test_one_setting_puts_it_in_the_pipeline(name, tmp_path):
    model, path = small(name).eval(), tmp_path / "network.safetensors"
    save_network(path, model, name, scale=0.05, target="sage")
    settings = settings_from({"saliency.weights": str(path), "device": "cpu"})
    image = spot(20, 20)
    result = Pipeline(settings).process(Frame(1, image, tracks=Agents.of(0)))
    own, _ = SaliencyNetwork(settings, CPU, model)(torch.from_numpy(image).permute(2, 0, 1))
    assert result.saliency.max() == 255
    assert cc(torch.tensor(result.saliency).float(), rescale(own, image.shape[:2])) > 0.9


@pytest.mark.parametrize("name", ["dreyeve", "bdda"])
def test_a_video_network_remembers_until_it_is_reset(name):
    network = SaliencyNetwork(settings_from({}), CPU, small(name).eval())
    earlier, now = (torch.from_numpy(spot(x, 20)).permute(2, 0, 1) for x in (10, 50))
    alone = network(now)[0]
    network(earlier)
    assert not torch.equal(network(now)[0], alone)
    network.reset()
    assert torch.equal(network(now)[0], alone)


def test_a_network_that_learned_sage_has_no_gaze_layer():
    with pytest.raises(DrivesalError, match="no gaze layer"):
        SaliencyNetwork(settings_from({"saliency.layer": "gaze"}), CPU, small("bdda"))


def test_imagenet_filters_answer_a_still_clip_as_they_did_the_image(tmp_path):
    flat = nn.ModuleDict({"features": nn.Sequential(nn.Conv2d(3, 4, 3))})
    save_file(flat.state_dict(), tmp_path / "model.safetensors")
    deep, image = nn.Conv3d(3, 4, 3), torch.rand(1, 3, 5, 5)
    load_encoder(deep, str(tmp_path))
    clip = image[:, :, None].expand(-1, -1, 3, -1, -1)
    assert torch.allclose(deep(clip)[:, :, 0], flat["features"](image), atol=1e-5)
    with pytest.raises(DrivesalError, match="do not fit"):
        load_encoder(nn.Conv2d(3, 5, 3), str(tmp_path))
