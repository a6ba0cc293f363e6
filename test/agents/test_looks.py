from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from box_scenes import drive, thing

from drivesal_ros.agents import looks
from drivesal_ros.scene.vocabulary import AgentClass, Answer, Colour, Light

LAMPS = {Light.RED: (255, 40, 30), Light.YELLOW: (255, 190, 30), Light.GREEN: (30, 255, 170)}
ROAD = (110, 110, 112)
HOUSING = [90, 40, 110, 100]


def picture(background=ROAD):
    return np.full((200, 200, 3), background, np.uint8)


def fill(image, box, rgb):
    left, top, right, bottom = np.rint(box).astype(int)
    image[top:bottom, left:right] = rgb
    return image


def light(image, shown, box=HOUSING, rgb=None, shift=0, narrow=1.0, housing=(30, 30, 30)):
    fill(image, box, housing)
    height = box[3] - box[1]
    centre = round((box[0] + box[2]) / 2 + shift), round(box[1] + height * (0.32 * shown - 0.14))
    radii = round(narrow * height / 8), round(height / 8)
    return cv2.ellipse(image, centre, radii, 0, 0, 360, rgb or LAMPS[shown], -1, cv2.LINE_AA)


def read(image, kinds, boxes, bearing=0.0):
    count = len(kinds)
    tensor = torch.from_numpy(image).permute(2, 0, 1)
    seen = looks.read(
        tensor, np.array(kinds), np.array(boxes, float), np.full(count, bearing), np.arange(count)
    )
    return {name: words[-1] for name, words in seen.items()}


def read_light(image, bearing=0.0, box=HOUSING):
    seen = read(image, [AgentClass.TRAFFIC_LIGHT], [box], bearing)
    return seen["light"], seen["facing"]


@pytest.mark.parametrize("shown", LAMPS)
@pytest.mark.parametrize(
    "background", [(120, 180, 250), (60, 130, 50), (5, 5, 8)], ids=["sky", "leaves", "night"]
)
@pytest.mark.parametrize("box", [HOUSING, [90, 40, 97, 58]], ids=["near", "far"])
def test_a_lit_lamp_gives_its_colour_and_faces_us(shown, background, box):
    assert read_light(light(picture(background), shown, box), box=box) == (shown, Answer.YES)


@pytest.mark.parametrize("rgb", [(255, 245, 228), (255, 200, 60)], ids=["white", "amber"])
def test_an_overexposed_top_lamp_is_red(rgb):
    image = light(picture((255, 255, 253)), Light.RED, rgb=rgb, housing=(150, 140, 130))
    assert read_light(image)[0] == Light.RED


def test_the_back_of_a_light_has_no_colour_and_does_not_face_us():
    assert read_light(fill(picture((120, 180, 250)), HOUSING, 30)) == (Light.UNKNOWN, Answer.NO)


def test_a_side_roads_light_does_not_face_us():
    edge_on = light(picture((150, 180, 220)), Light.GREEN, shift=-6, narrow=0.6)
    assert read_light(edge_on, bearing=-0.4) == (Light.GREEN, Answer.NO)
    assert read_light(light(picture(), Light.RED), bearing=1.3) == (Light.RED, Answer.NO)


@pytest.mark.parametrize(
    ("rgb", "width", "facing"),
    [((200, 25, 30), 40, Answer.YES), ((200, 25, 30), 15, Answer.NO), ((140,) * 3, 40, Answer.NO)],
    ids=["front", "edge on", "back"],
)
def test_a_stop_sign_faces_us_if_it_is_red_and_round(rgb, width, facing):
    box = [50, 50, 50 + width, 90]
    assert read(fill(picture(), box, rgb), [AgentClass.STOP_SIGN], [box])["facing"] == facing


CAR_BOX = [40, 60, 160, 130]


@pytest.mark.parametrize(
    ("rgb", "colour"),
    [
        ((25, 25, 28), Colour.BLACK),
        ((235, 235, 238), Colour.WHITE),
        ((125, 127, 130), Colour.GREY),
        ((170, 25, 30), Colour.RED),
        ((235, 120, 25), Colour.ORANGE),
        ((235, 205, 40), Colour.YELLOW),
        ((35, 120, 60), Colour.GREEN),
        ((30, 70, 160), Colour.BLUE),
        ((100, 65, 35), Colour.UNKNOWN),
    ],
)
def test_a_vehicle_has_the_colour_of_its_bodywork(rgb, colour):
    image = fill(fill(picture(), CAR_BOX, rgb), [50, 62, 150, 90], 15)
    assert read(image, [AgentClass.CAR], [CAR_BOX])["colour"] == colour


def test_a_white_car_in_blue_shade_is_white():
    image = fill(picture(), [0, 50, 200, 200], (45, 52, 68))
    assert (
        read(fill(image, CAR_BOX, (125, 145, 180)), [AgentClass.CAR], [CAR_BOX])["colour"]
        == Colour.WHITE
    )


def test_a_pedestrian_has_a_top_and_a_lower_colour():
    image = fill(
        fill(picture(), [80, 50, 120, 95], (190, 30, 30)), [80, 95, 120, 150], (30, 60, 150)
    )
    seen = read(image, [AgentClass.PEDESTRIAN], [[80, 35, 120, 150]])
    assert (seen["colour"], seen["lower_colour"]) == (Colour.RED, Colour.BLUE)


def test_paint_is_unknown_when_hidden_tiny_dark_or_filmed_without_colour():
    red, car = fill(picture(), CAR_BOX, (170, 25, 30)), AgentClass.CAR
    assert not read(red, [car, car], [CAR_BOX, [30, 55, 130, 120]])["colour"]
    assert not read(red, [car], [[60, 70, 70, 78]])["colour"]
    assert not read(red // 4, [car], [CAR_BOX])["colour"]
    assert not read(picture(), [car], [[60, 70, 100, 100]])["colour"]
    assert not read(red[..., [0, 0, 0]], [car], [CAR_BOX])["colour"]


def test_paint_does_not_take_the_hue_of_what_stands_in_front():
    front = [0, 40, 68, 150]
    image = fill(fill(picture(), [40, 60, 140, 120], (120, 120, 122)), front, (170, 25, 30))
    image[60:120, 68:74] = 255, 40, 30  # a brake light
    seen = read(image, [AgentClass.CAR] * 2, [front, [40, 60, 140, 120]])
    assert seen["colour"] != Colour.RED


def test_glare_on_a_dark_car_is_not_white_paint():
    image = fill(picture(), [40, 60, 140, 120], (25, 25, 28))
    image[60:92, 40:140] = 250
    assert not read(image, [AgentClass.CAR], [[40, 60, 140, 120]])["colour"]


def test_a_tracked_light_rides_out_a_dark_frame_and_follows_a_change():
    shown = [Light.RED] * 5 + [None] + [Light.RED] * 2 + [Light.GREEN] * 5 + [None] * 10

    def draw(time_s, frame, found):
        image, now = np.full_like(frame.image_rgb, ROAD), shown[round(10 * time_s)]
        return replace(frame, image_rgb=light(image, now, found.box_px[0]) if now else image), found

    results, _ = drive(thing(AgentClass.TRAFFIC_LIGHT, 20, -1, z=2), edit=draw, seconds=2.2)
    lights = [agents.light[0] for agents in results]
    assert lights[:8] == [Light.RED] * 8
    assert lights[9:14] == [Light.GREEN] * 5
    assert lights[-1] == Light.UNKNOWN
