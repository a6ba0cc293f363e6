import cv2
import numpy as np
import pytest
import torch
from saliency_samples import HEIGHT, WIDTH, fixation_folder

from drivesal_ros.errors import DrivesalError
from drivesal_ros.training.saliency.layouts import find_examples
from drivesal_ros.training.saliency.masks import is_own_bonnet, mask_source, outline_boxes
from drivesal_ros.training.saliency.store import Store

CPU = torch.device("cpu")


@pytest.fixture
def example(tmp_path):
    return find_examples(fixation_folder(tmp_path, 1))[0]


def test_masks_from_files_follow_the_files(example, tmp_path):
    store = Store(tmp_path / "cache", mask_source(str(tmp_path / "masks"), CPU), CPU)
    assert store.mask(example).mean() == pytest.approx(1 / 16, abs=0.005)
    cv2.imwrite(str(tmp_path / "masks/0.png"), np.ones((5, 5), np.uint16))
    assert store.mask(example).min() == pytest.approx(1)
    (tmp_path / "masks/0.png").unlink()
    with pytest.raises(DrivesalError, match=r"0\.png is missing"):
        store.mask(example)


def segmenter(folder, labels):
    """A tiny SegFormer that gives every pixel the first label."""
    import transformers as t

    config = t.SegformerConfig(
        hidden_sizes=[8] * 4,
        depths=[1] * 4,
        num_attention_heads=[1] * 4,
        decoder_hidden_size=8,
        id2label=dict(enumerate(labels)),
    )
    model = t.SegformerForSemanticSegmentation(config)
    model.decode_head.classifier.bias.data[0] = 100
    model.save_pretrained(folder)
    t.SegformerImageProcessor(size={"height": 64, "width": 64}).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize(("labels", "share"), [(["Traffic_Light", "sky"], 1), (["sky", "car"], 0)])
def test_masks_from_a_segmentation_model_keep_road_objects(example, tmp_path, labels, share):
    mask = mask_source(segmenter(tmp_path / "model", labels), CPU).mask(example)
    assert (mask.shape, mask.mean()) == ((HEIGHT, WIDTH), share)


def test_a_segmentation_model_of_other_things_is_refused(tmp_path):
    with pytest.raises(DrivesalError, match="knows no car or person"):
        mask_source(segmenter(tmp_path, ["liver", "lung"]), CPU)


def test_a_box_is_cut_down_to_its_object():
    shape = cv2.ellipse(np.zeros((120, 200), np.uint8), (100, 60), (50, 30), 0, 0, 360, 1, -1) > 0
    colours = np.where(shape[..., None], (200, 30, 30), (90, 100, 90))
    image = np.random.default_rng(0).normal(colours, 5).clip(0, 255).astype(np.uint8)
    mask = outline_boxes(image, np.array([[50.0, 30, 150, 90]]))
    assert (mask & shape).sum() / (mask | shape).sum() > 0.93  # the box itself has 0.79


def test_boxes_that_are_tiny_or_fill_the_image_are_kept():
    image = np.random.default_rng(0).integers(0, 255, (60, 80, 3), np.uint8)
    assert outline_boxes(image, np.array([[2.0, 2, 6, 8]])).sum() == 24
    assert outline_boxes(image, np.array([[-9.0, -9, 99, 99]]))[15:45, 20:60].all()


def test_our_own_bonnet_is_no_road_object_but_a_car_just_ahead_is():
    boxes = np.array([[0.05, 0.85, 0.95, 1], [0.3, 0.4, 0.7, 1], [0, 0.7, 0.3, 1]])
    assert is_own_bonnet(boxes).tolist() == [True, False, False]


def test_masks_from_the_detector_lie_in_the_boxes_of_the_track_table(data):
    drive = data / "drives/kitti_junction"
    example = find_examples(drive / "bag", 100)[0]
    outlines = mask_source("detector", CPU).mask(example)
    boxes = mask_source(str(drive / "truth.csv"), CPU).mask(example)
    assert (outlines & boxes).sum() > 0.7 * outlines.sum()
    assert 0.4 < (outlines & boxes).sum() / boxes.sum() < 0.95
