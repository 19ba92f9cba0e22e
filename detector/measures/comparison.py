"""A suspect file beside its claimed original: aligned in time and space, with where they differ."""

import collections
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import scipy

from detector.analysis import Analysis
from detector.arrays import Floats, Pixels
from detector.errors import MediaError
from detector.measures.alignment import best_offset, covered_share, picture_difference, placement_of
from detector.measures.key_picture import shaded
from detector.measures.spectrogram import LEVELS_RATE_HZ, band_levels
from detector.measures.trace import Trace, spans_of, trace_of
from detector.media.embedding import data_uri, fit_within
from detector.media.image import read_image
from detector.media.probe import Media, probe
from detector.media.sound import read_sound
from detector.media.video import NO_FRAMES, Frame, read_frames, thin
from detector.progress import Progress, silent
from detector.record import Record
from detector.storage import sha256_of

THUMBNAIL_RATE_HZ = 25.0
THUMBNAIL_PX = 16
COMPARED_RATE_HZ = 4.0
WORKING_PX = 640
MIN_MATCH = 0.35
DIFFERS_GREY_LEVELS = 15.0  # Re-encoding alone stays below this.
DIFFERS_DB = 5.0
NEARBY_S = 0.07

Pair = tuple[float, Pixels, list[Pixels]]
"""A time, the suspect's picture, and the original's around that time, the nearest first."""


class Comparison(Record):
    """Times are the suspect's. Its time t shows what the original shows at t + `offset_s`."""

    reason: str | None = None
    identical: bool = False
    offset_s: float | None = None
    picture: Trace = Trace()  # The largest local difference, in grey levels.
    sound: Trace = Trace()  # The mean difference between the two spectrograms, in dB.
    picture_spans_s: list[tuple[float, float]] = []
    sound_spans_s: list[tuple[float, float]] = []
    unmatched_s: float = 0.0  # How much of the suspect lies outside the original.
    missing_s: float = 0.0  # And the reverse.
    unmatched_area: float = 0.0  # The same two, as shares of each picture.
    missing_area: float = 0.0
    only_one_has_sound: bool = False
    largest_at_s: float | None = None
    largest_at: tuple[float, float] | None = None  # In shares of the width and height.
    pictures: dict[str, str] = {}


def compare(analysis: Analysis, original: Path, progress: Progress = silent) -> Comparison:
    suspect, claimed = probe(Path(analysis.path)), probe(original)
    if sha256_of(original) == analysis.sha256:
        return Comparison(identical=True)
    if suspect.kind == claimed.kind == "image":
        pair = [fit_within(read_image(media.path), WORKING_PX)[0] for media in (suspect, claimed)]
        if placement_of(pair[1], pair[0]) is None:
            return Comparison(reason="the two pictures show nothing in common")
        return _with_pictures(Comparison(), [(0.0, pair[0], [pair[1]])])
    both_move, both_sound = suspect.kind == claimed.kind == "video", suspect.has_sound and claimed.has_sound
    if not both_move and not both_sound:
        return Comparison(reason="the two files have neither moving pictures nor sound in common")
    progress("Aligning the two files", None)
    bands = [band_levels(read_sound(media.path)) for media in (suspect, claimed)] if both_sound else []
    # Pictures first, since a dub replaces the sound. Sound decides where the picture hardly changes.
    moving = [_thumbnails(media, progress) for media in (suspect, claimed) if both_move]
    candidates = [best_offset(moving[0], moving[1], THUMBNAIL_RATE_HZ)] if moving else []
    candidates += [best_offset(bands[0], bands[1], LEVELS_RATE_HZ)] if bands else []
    offset_s, match = max(candidates, key=lambda candidate: candidate[1])
    if match < MIN_MATCH:
        return Comparison(reason="no stretch of the two files matches, so they can't be aligned")
    duration_s = analysis.duration_s or 0
    original_s = max(
        len(moving[1]) / THUMBNAIL_RATE_HZ if moving else 0, len(bands[1]) / LEVELS_RATE_HZ if bands else 0
    )
    shared_s = min(duration_s, original_s - offset_s) - max(0, -offset_s)
    comparison = Comparison(
        offset_s=round(offset_s, 2),
        unmatched_s=round(max(0, duration_s - shared_s), 1),
        missing_s=round(max(0, original_s - shared_s), 1),
        only_one_has_sound=suspect.has_sound != claimed.has_sound,
    )
    if bands:
        comparison = _with_sound(comparison, bands[0], bands[1], offset_s)
    return _with_pictures(comparison, _frame_pairs(suspect, claimed, offset_s, progress)) if both_move else comparison


def _thumbnails(media: Media, progress: Progress) -> Floats:
    """(times, pixels), evenly spaced."""
    times_s, rows = [], []
    for frame in thin(read_frames(media.path), 2 * THUMBNAIL_RATE_HZ):
        progress("Aligning the two files", media.fraction(frame.time_s))
        grey = cv2.cvtColor(frame.pixels(8 * THUMBNAIL_PX), cv2.COLOR_RGB2GRAY).astype(np.float32)
        times_s.append(frame.time_s)
        rows.append(cv2.resize(grey, (THUMBNAIL_PX, THUMBNAIL_PX), interpolation=cv2.INTER_AREA).ravel())
    if not rows:
        raise MediaError(NO_FRAMES)
    even_s = np.arange(round(max(0, times_s[-1]) * THUMBNAIL_RATE_HZ) + 1) / THUMBNAIL_RATE_HZ
    return np.column_stack([np.interp(even_s, times_s, column) for column in np.array(rows).T])


def _frame_pairs(suspect: Media, claimed: Media, offset_s: float, progress: Progress) -> Iterator[Pair]:
    later, nearby = read_frames(claimed.path), collections.deque[Frame]()
    for frame in thin(read_frames(suspect.path), COMPARED_RATE_HZ):
        progress("Comparing the pictures", suspect.fraction(frame.time_s))
        wanted_s = frame.time_s + offset_s
        while (not nearby or nearby[-1].time_s < wanted_s + NEARBY_S) and (other := next(later, None)):
            nearby.append(other)
            while nearby[0].time_s < wanted_s - NEARBY_S and len(nearby) > 1:
                nearby.popleft()
        if candidates := [other for other in nearby if abs(other.time_s - wanted_s) <= NEARBY_S]:
            candidates.sort(key=lambda other: abs(other.time_s - wanted_s))
            yield frame.time_s, frame.pixels(WORKING_PX), [other.pixels(WORKING_PX) for other in candidates]


def _with_pictures(comparison: Comparison, pairs: Iterable[Pair]) -> Comparison:
    rows, highest, placement, shown = [], -1.0, None, dict[str, Any]()
    for time_s, suspect, originals in pairs:
        if placement is None and (placement := placement_of(originals[0], suspect)) is not None:
            reverse = cv2.invertAffineTransform(placement)
            shown["unmatched_area"] = round(1 - covered_share(placement, originals[0], suspect), 2)
            shown["missing_area"] = round(1 - covered_share(reverse, suspect, originals[0]), 2)
        placed, difference = _closest(suspect, originals, placement)
        _, largest, _, (x, y) = cv2.minMaxLoc(difference)
        rows.append((time_s, largest))
        if largest > highest:
            highest, heat = largest, shaded(difference / max(largest, 2 * DIFFERS_GREY_LEVELS))
            shown |= {
                "largest_at_s": round(time_s, 2),
                "largest_at": (x / suspect.shape[1], y / suspect.shape[0]),
                "pictures": {"Suspect": data_uri(suspect), "Claimed original": data_uri(placed), "Difference": heat},
            }
    if not rows:
        return comparison
    times_s, values = np.array(rows).T
    spans_s = spans_of(times_s[values > DIFFERS_GREY_LEVELS], 1 / COMPARED_RATE_HZ)
    return comparison.model_copy(update=shown | {"picture": trace_of([(times_s, values)]), "picture_spans_s": spans_s})


def _closest(suspect: Pixels, originals: list[Pixels], placement: Floats | None) -> tuple[Pixels, Floats]:
    """An offset is never exact, so a frame differs only if it matches none of those around its time."""
    tried = []
    for original in originals:
        tried.append(picture_difference(suspect, original, placement))
        if tried[-1][1].max() < DIFFERS_GREY_LEVELS / 2:
            break
    return min(tried, key=lambda outcome: float(outcome[1].max()))


def _with_sound(comparison: Comparison, suspect: Floats, original: Floats, offset_s: float) -> Comparison:
    shift = round(offset_s * LEVELS_RATE_HZ)
    frames = np.arange(max(0, -shift), min(len(suspect), len(original) - shift))
    if len(frames) == 0:
        return comparison
    first, second = (levels - np.median(levels, axis=0) for levels in (suspect[frames], original[frames + shift]))
    decibels = scipy.ndimage.uniform_filter1d(np.abs(first - second).mean(1), round(0.3 * LEVELS_RATE_HZ))[::5]
    times_s = frames[::5] / LEVELS_RATE_HZ
    spans_s = spans_of(times_s[decibels > DIFFERS_DB], 5 / LEVELS_RATE_HZ)
    return comparison.model_copy(update={"sound": trace_of([(times_s, decibels)]), "sound_spans_s": spans_s})
