"""From skin colours to pulse waves, one for each region of the face."""

from collections.abc import Callable

import numpy as np
import scipy

from detector.arrays import Floats
from detector.measures.face_series import FaceSeries

RATE_HZ = 30.0  # Frames are resampled to this, since their own spacing may vary.
BAND_HZ = (0.7, 3.0)  # 42 to 180 beats a minute.
WINDOW_S = 1.6
WINDOW = round(WINDOW_S * RATE_HZ)
MIN_LIGHT_SHARE = 0.3  # Of the skin's own swing.
MIN_MOVEMENT = 0.002  # Of the face's height.
MIN_CORRELATION = 0.4

Waves = Callable[[FaceSeries, slice], tuple[Floats, Floats]]
"""Evenly spaced times over a run of frames, and the (regions, times) waves as shares of the skin's brightness."""


def pos_waves(series: FaceSeries, run: slice) -> tuple[Floats, Floats]:
    """The plane-orthogonal-to-skin method of Wang and others, which ignores any change in brightness."""
    times_s, colours = _relative_changes(series, run, series.skin)
    red, green, blue = colours.T
    first, second = green - blue, green + blue - 2 * red
    first_power, second_power = (np.abs(scipy.ndimage.uniform_filter1d(axis**2, WINDOW)) for axis in (first, second))
    return times_s, first + np.sqrt(first_power / (second_power + 1e-14)) * second


def green_waves(series: FaceSeries, run: slice) -> tuple[Floats, Floats]:
    """Codecs often keep a pulse's change in brightness and drop its change in hue, which is all that POS reads."""
    times_s, greens = _relative_changes(series, run, series.skin[..., 1])
    return times_s, greens.T


def follows_light_or_movement(series: FaceSeries, run: slice, wave: Floats) -> bool:
    """A flickering lamp or a nodding head changes the skin's brightness in rhythm too."""
    light = _relative_changes(series, run, series.surroundings)[1]
    places = series.points[run][:, [27, 30, 8, 48, 54]].reshape(-1, 15) / np.median(series.side_px)
    movements = _band_passed(_resampled(series, run, places)[1]).T
    causes = [(light, MIN_LIGHT_SHARE * wave.std()), *((movement, MIN_MOVEMENT) for movement in movements)]
    analytic = scipy.signal.hilbert(wave)  # So that a cause counts in any phase.
    swings = [(np.abs(np.mean(cause * analytic)) / wave.std(), cause.std(), least) for cause, least in causes]
    return any(in_rhythm > max(least, MIN_CORRELATION * whole) for in_rhythm, whole, least in swings)


def _relative_changes(series: FaceSeries, run: slice, colours: Floats) -> tuple[Floats, Floats]:
    times_s, even = _resampled(series, run, _without_key_frame_jumps(colours[run], series.is_key_frame[run]))
    return times_s, _band_passed(
        (even + 1) / np.maximum(scipy.ndimage.uniform_filter1d(even, WINDOW, axis=0) + 1, 1) - 1
    )


def _resampled(series: FaceSeries, run: slice, values: Floats) -> tuple[Floats, Floats]:
    frame_times_s = series.times_s[run]
    times_s = np.arange(frame_times_s[0], frame_times_s[-1], 1 / RATE_HZ)
    return times_s, np.apply_along_axis(lambda column: np.interp(times_s, frame_times_s, column), 0, values)


def _band_passed(values: Floats) -> Floats:
    band = scipy.signal.butter(3, (0.85 * BAND_HZ[0], 1.15 * BAND_HZ[1]), "bandpass", fs=RATE_HZ, output="sos")
    return scipy.signal.sosfiltfilt(band, values, axis=0)


def _without_key_frame_jumps(colours: Floats, is_key_frame: Floats) -> Floats:
    """A codec resets its errors at each key frame, often once a second, which would read as 60 beats a minute."""
    steps, at_key = np.diff(colours, axis=0, prepend=colours[:1]), is_key_frame.astype(bool)
    if at_key.mean() < 0.2:  # Otherwise key frames come faster than any pulse.
        steps[at_key] = scipy.ndimage.median_filter(steps, 5, mode="nearest", axes=0)[at_key]
    return colours[0] + steps.cumsum(0)
