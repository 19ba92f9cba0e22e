import math

import cv2
import numpy as np
import pytest
from made_media import astronaut, hopper, moved, texture

from detector.faces.square import Square
from detector.faces.tracking import Tracker, find_faces


def tracks_in(frames):
    tracker = Tracker()
    sightings = (tracker.update(index / 3, pixels) for index, pixels in enumerate(frames))
    return [[seen.track for seen in sorted(frame, key=lambda seen: seen.face.square.x)] for frame in sightings]


def test_a_tilted_face_is_aligned():
    level, tilted = hopper(), moved(hopper(), clockwise_degrees=25)
    first, second = find_faces(level)[0].square, find_faces(tilted)[0].square
    assert math.degrees(second.angle - first.angle) == pytest.approx(25, abs=2)
    assert np.corrcoef(first.crop(level, 32).ravel(), second.crop(tilted, 32).ravel())[0, 1] > 0.85


def test_small_faces_are_found_in_a_large_frame():
    frame = np.full((1080, 1920, 3), 110, np.uint8)
    corners = [(60, 80), (560, 540), (800, 1700)]
    for top, left in corners:
        frame[top : top + 170, left : left + 170] = cv2.resize(hopper(), (170, 170), interpolation=cv2.INTER_AREA)
    found = sorted((face.square.y, face.square.x) for face in find_faces(frame))
    assert np.array(found) == pytest.approx(np.array(corners) + 80, abs=25)


def test_a_face_that_fills_the_picture_is_found():
    assert len(find_faces(find_faces(hopper())[0].square.crop(hopper(), 224))) == 1


def test_no_face_is_found_in_a_texture():
    assert find_faces(texture()) == []


def test_two_moving_people_keep_their_own_tracks():
    pair = np.hstack([hopper(), astronaut()])
    assert tracks_in(moved(pair, right=9 * step) for step in range(6)) == [[0, 1]] * 6


def test_a_cut_starts_a_new_track_and_a_return_resumes_the_old_one():
    assert tracks_in([hopper()] * 2 + [astronaut()] * 2 + [texture(400, 400), hopper()]) == [
        [0],
        [0],
        [1],
        [1],
        [],
        [0],
    ]


@pytest.mark.parametrize("side", [40, 500])
def test_a_crop_and_its_placement_agree(side):
    square, picture = Square(310.0, 280.0, side, 0.4), np.zeros((700, 700, 3), np.uint8)
    x, y = square.place(np.array([20.0, 45.0]), 64)
    cv2.circle(picture, (round(16 * x), round(16 * y)), round(1.6 * side), (255, 255, 255), -1, cv2.LINE_AA, shift=4)
    moments = cv2.moments(square.crop(picture, 64)[..., 0].copy())
    assert (moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]) == pytest.approx((20, 45), abs=0.3)
