import json

import numpy as np
import pytest
import torch
from transformers import YolosConfig, YolosForObjectDetection

from drivesal_ros.agents.detector import Detector, read_detections
from drivesal_ros.agents.network import Thing, thing_named
from drivesal_ros.agents.tiles import Tiling
from drivesal_ros.errors import DrivesalError
from drivesal_ros.scene.vocabulary import AgentClass
from drivesal_ros.settings import Settings

CPU = torch.device("cpu")


def detect(*things, width=1240, height=600):
    """The agents, if every tile answers with the part that it holds of each (thing, score, box)."""
    tiling = Tiling.plan(width, height, 0.47, None)
    scores = np.zeros((len(tiling.lefts_px), len(things), len(Thing)))
    unit_boxes = np.zeros((*scores.shape[:2], 4))
    for tile, left in enumerate(tiling.lefts_px):
        for query, (thing, score, box) in enumerate(things):
            unit = ((np.array(box) - [left, 0] * 2) / ([tiling.width_px, height] * 2)).clip(0, 1)
            unit_boxes[tile, query], scores[tile, query, thing] = unit, score * (unit[2] > unit[0])
    return read_detections(tiling, scores, unit_boxes)


@pytest.mark.parametrize("columns", [(1800, 1900), (2250, 2500), (1500, 2600), (1000, 4500)])
def test_an_agent_on_a_seam_is_one_agent_in_source_pixels(columns):
    box = [columns[0], 500, columns[1], 900]
    found = detect((Thing.BUS, 0.9, box), width=5760, height=1200)
    np.testing.assert_allclose(found.box_px, [box])


def test_tiles_cover_a_panorama_and_none_has_its_edge_straight_ahead():
    tiling = Tiling.plan(5760, 1200, 0.47, None)
    assert tiling.lefts_px[0] == 0 and tiling.lefts_px[-1] + tiling.width_px == 5760
    assert tiling.lefts_px[len(tiling.lefts_px) // 2] + tiling.width_px / 2 == 2880
    tiles = tiling.cut(torch.zeros(3, 1200, 5760, dtype=torch.uint8))
    assert tiles.shape == (len(tiling.lefts_px), 3, *tiling.input_size_px[::-1])


@pytest.mark.parametrize(
    ("mount", "kind"),
    [(Thing.BICYCLE, AgentClass.CYCLIST), (Thing.MOTORCYCLE, AgentClass.MOTORCYCLIST)],
)
def test_a_person_on_two_wheels_is_one_rider(mount, kind):
    found = detect((Thing.PERSON, 0.95, [500, 200, 560, 350]), (mount, 0.9, [480, 270, 590, 380]))
    assert found.kind.tolist() == [kind]
    np.testing.assert_allclose(found.box_px, [[480, 200, 590, 380]])


def test_a_parked_bicycle_is_no_cyclist_even_with_a_person_beside_it():
    bicycle = Thing.BICYCLE, 0.99, [480, 270, 590, 380]
    assert not len(detect(bicycle))
    beside = Thing.PERSON, 0.99, [580, 200, 630, 380]
    assert detect(bicycle, beside).kind.tolist() == [AgentClass.PEDESTRIAN]


def test_a_vehicle_called_both_car_and_truck_is_one_agent():
    found = detect((Thing.CAR, 0.9, [300, 200, 500, 350]), (Thing.TRUCK, 0.8, [304, 196, 505, 350]))
    assert found.kind.tolist() == [AgentClass.CAR]


def test_labels_map_by_name():
    assert thing_named("Traffic_Light") is thing_named("traffic light") is Thing.TRAFFIC_LIGHT
    assert thing_named("pedestrian") is Thing.PERSON
    assert thing_named("toaster") is None


def saved_model(folder, labels):
    """A tiny model of another architecture, which always answers with its last label."""
    sizes = {
        "hidden_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "intermediate_size": 16,
    }
    config = YolosConfig(
        **sizes, image_size=[64, 64], num_detection_tokens=1, id2label=dict(enumerate(labels))
    )
    model = YolosForObjectDetection(config)
    model.class_labels_classifier.layers[-1].bias.data[len(labels) - 1] = 10
    model.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(
        json.dumps({"size": {"height": 64, "width": 64}})
    )
    return Settings(agents={"detector": str(folder)})


def test_another_transformers_model_drops_in(tmp_path, monkeypatch):
    monkeypatch.setenv("DRIVESAL_CACHE", str(tmp_path / "cache"))
    detector = Detector(saved_model(tmp_path, ["toaster", "Lorry"]), CPU)
    found = detector(torch.zeros(3, 200, 400, dtype=torch.uint8))
    assert found.kind.tolist() == [AgentClass.TRUCK]
    np.testing.assert_allclose(found.box_px, [[100, 50, 300, 150]], atol=2)


def test_a_model_that_knows_no_road_agent_is_refused(tmp_path):
    with pytest.raises(DrivesalError, match=r"agents\.detector"):
        Detector(saved_model(tmp_path, ["toaster", "spoon"]), CPU)
