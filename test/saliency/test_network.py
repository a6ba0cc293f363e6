import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from drivesal_ros.errors import DrivesalError
from drivesal_ros.runtime.hub import model_folder
from drivesal_ros.saliency import backbone, dinov2
from drivesal_ros.saliency.images import images_in, read_image
from drivesal_ros.saliency.maps import rescale
from drivesal_ros.saliency.metrics import cc, f_beta
from drivesal_ros.saliency.network import SaliencyNetwork, load_network
from drivesal_ros.settings.files import settings_from
from drivesal_ros.training.saliency.examples import GAZE_SIZE
from drivesal_ros.training.saliency.layouts import find_examples
from drivesal_ros.training.saliency.masks import TableMasks
from drivesal_ros.weights import SHIPPED

CPU = torch.device("cpu")


def maps_of(images, **changes):
    settings = settings_from({name.replace("_", "."): value for name, value in changes.items()})
    network = SaliencyNetwork(settings, CPU)
    return torch.stack([network(torch.from_numpy(i).permute(2, 0, 1))[0] for i in images])


def test_our_blocks_give_what_transformers_gives():
    from transformers import AutoModel

    folder = model_folder(backbone.NAME, "saliency.backbone")
    images = torch.randn(1, 3, 42, 70, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        states = AutoModel.from_pretrained(folder)(images, output_hidden_states=True).hidden_states
        ours = dinov2.Dinov2(load_file(folder / "model.safetensors"), (3, 5), (9,))(images)
    theirs = torch.nn.functional.layer_norm(states[9][:, 1:], (dinov2.WIDTH,), eps=1e-6)
    assert torch.allclose(ours.flatten(2).transpose(1, 2), theirs, atol=2e-3)


@pytest.mark.parametrize("size_px", [(375, 1242), (1200, 5760), (1920, 1080), (8, 9000)])
def test_every_camera_costs_about_the_same(size_px):
    assert np.prod(backbone.grid_of(*size_px)) == pytest.approx(480, rel=0.03)


def test_the_fast_path_agrees_with_float32(data):
    images = [read_image(path) for path in images_in(data / "gaze/drivers/images")[:3]]
    fast, plain = (
        maps_of(images, saliency_layer="gaze", precision=precision)
        for precision in ("fast", "float32")
    )
    assert cc(fast, plain).min() > 0.98


def test_sage_has_twice_the_f1_of_gaze_on_a_drive_that_it_never_saw(data):
    drive = data / "drives/kitti_junction"
    examples, truth = find_examples(drive / "bag", 0.5), TableMasks(drive / "truth.csv")
    masks = rescale(torch.tensor(np.array([truth.mask(e) for e in examples])).float(), GAZE_SIZE)
    gaze, sage = (
        f_beta(
            rescale(maps_of([e.image() for e in examples], saliency_layer=layer), GAZE_SIZE), masks
        )
        for layer in ("gaze", "sage")
    )
    assert sage.nanmean() >= 2 * gaze.nanmean()


def test_missing_or_other_weights_are_an_error(tmp_path):
    with pytest.raises(DrivesalError, match="does not exist"):
        load_network(tmp_path / "none.safetensors")
    with pytest.raises(DrivesalError, match="holds intent weights"):
        load_network(SHIPPED / "intent.safetensors")
