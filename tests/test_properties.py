"""What holds for any sequence of frames, faces and scores."""

import functools
import itertools
from types import SimpleNamespace

import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from made_media import astronaut, hopper, moved

from detector.analysis import Window
from detector.faces.tracking import MAX_FACES_PER_FRAME, Tracker
from detector.media.video import thin
from detector.models.inputs import Inputs
from detector.signals.people import face_windows
from detector.verdict.spans import MAX_GAP_S, merge_segments

SEEDED = settings(derandomize=True, deadline=None, database=None)
SEAT_PX = 240
frame_times = st.lists(st.floats(0.005, 0.2) | st.floats(0.2, 5), min_size=1, max_size=60).map(np.cumsum)


def sampled(times_s, rate_hz):
    return [frame.time_s for frame in thin((SimpleNamespace(time_s=float(time_s)) for time_s in times_s), rate_hz)]


@SEEDED
@given(frame_times, st.integers(1, 30))
def test_sampling_keeps_to_its_rate_and_leaves_no_frame_far_behind(times_s, rate_hz):
    kept = sampled(times_s, rate_hz)
    assert kept[0] == times_s[0] and sampled(kept, rate_hz) == kept
    assert len(kept) <= (times_s[-1] - times_s[0]) * rate_hz + 2
    assert all(any(0 <= time_s - shown <= 1 / rate_hz for shown in kept) for time_s in times_s)


@SEEDED
@given(frame_times, st.integers(1, 12), st.floats(0, 3))
def test_each_sampled_face_lies_in_one_window_that_reads_it(times_s, rate_hz, held_s):
    kept = sampled(times_s, rate_hz)
    windows = list(face_windows(kept, [held_s] * len(kept), Inputs(face_rate_hz=rate_hz)))
    assert all(start < end and frames.start < frames.stop <= len(kept) for start, end, frames in windows)
    assert all(first[1] <= second[0] + 1e-9 for first, second in itertools.pairwise(windows))
    for index, time_s in enumerate(kept):
        assert any(
            start - 0.002 <= time_s < end and index in range(len(kept))[frames] for start, end, frames in windows
        )


@SEEDED
@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0.01, 4), st.floats(0, 1)), max_size=30), st.floats(0, 1))
def test_segments_are_the_suspicious_windows_joined(steps, above):
    windows = []
    for gap_s, length_s, score in steps:
        start_s = gap_s + (windows[-1].end_s if windows else 0)
        windows.append(Window(start_s=start_s, end_s=start_s + length_s, score=score))
    segments, suspicious = merge_segments(windows, above, "face", 3), [w for w in windows if w.score > above]
    members = [[w for w in suspicious if s.start_s <= w.start_s and w.end_s <= s.end_s] for s in segments]
    assert list(itertools.chain(*members)) == suspicious
    for segment, own in zip(segments, members, strict=True):
        assert (segment.signal, segment.track, segment.score) == ("face", 3, max(window.score for window in own))
        assert (segment.start_s, segment.end_s) == (own[0].start_s, own[-1].end_s)
        assert all(second.start_s - first.end_s <= MAX_GAP_S for first, second in itertools.pairwise(own))
    assert all(second.start_s - first.end_s > MAX_GAP_S for first, second in itertools.pairwise(segments))


@functools.cache
def seat(person):
    portrait = {"hopper": hopper(), "astronaut": astronaut()}.get(person, np.full((8, 8, 3), 110, np.uint8))
    return cv2.resize(portrait, (SEAT_PX, SEAT_PX), interpolation=cv2.INTER_AREA)


shots = st.tuples(st.permutations(["hopper", "astronaut", None, None]).map(lambda order: order[:2]), st.integers(-6, 6))


@settings(SEEDED, max_examples=25)
@given(st.lists(shots, min_size=2, max_size=6))
def test_through_any_cuts_each_person_has_one_track_of_their_own(shots):
    tracker, pairs = Tracker(), set()
    for index, (seated, shift) in enumerate(shots):
        sightings = tracker.update(index / 3, moved(np.hstack([seat(person) for person in seated]), down=shift))
        found = [seated[int(seen.face.square.x // SEAT_PX)] for seen in sightings]
        assert sorted(found) == sorted(filter(None, seated))
        pairs |= {(person, seen.track) for person, seen in zip(found, sightings, strict=True)}
    assert sorted(track for _, track in pairs) == list(range(len({person for person, _ in pairs})))


def test_a_crowd_is_capped():
    crowd = np.tile(cv2.resize(hopper()[30:370, 30:370], (170, 170), interpolation=cv2.INTER_AREA), (6, 8, 1))
    assert len((tracker := Tracker()).update(0, crowd)) == MAX_FACES_PER_FRAME < 6 * 8
    assert tracker.largest_dropped_px > 48
