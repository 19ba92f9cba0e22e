"""Line two copies of the same material up, in time and in space."""

import cv2
import numpy as np
import scipy

from detector.arrays import Floats, Pixels

MIN_OVERLAP_SHARE = 0.3  # Of the shorter one. A sliver of overlap matches anything.
MIN_MATCHED_POINTS = 12


def best_offset(first: Floats, second: Floats, rate_hz: float) -> tuple[float, float]:
    """For (times, features) series: the seconds by which `second` is further on, and the correlation there."""
    first, second = (np.diff(series, axis=0, prepend=series[:1]) for series in (first, second))
    # Each instant counts alike, or one cut would outweigh all the rest.
    first, second = (steps / (np.linalg.norm(steps, axis=1, keepdims=True) + 1e-3) for steps in (first, second))
    products = sum(scipy.signal.correlate(b, a, method="fft") for a, b in zip(first.T, second.T, strict=True))
    overlaps = scipy.signal.correlate(np.ones(len(second)), np.ones(len(first)), method="fft").round()
    matches = np.where(overlaps >= MIN_OVERLAP_SHARE * overlaps.max(), products / np.maximum(overlaps, 1), 0)
    best = int((matches * np.sqrt(overlaps)).argmax())
    return float(scipy.signal.correlation_lags(len(second), len(first))[best] / rate_hz), float(matches[best])


def placement_of(moving: Pixels, fixed: Pixels) -> Floats | None:
    """The (2, 3) map that lays `moving` over `fixed`, despite cropping and resizing. None if they share too little."""
    sift = cv2.SIFT.create(2000)
    greys = [cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) for pixels in (moving, fixed)]
    (from_points, from_looks), (to_points, to_looks) = (sift.detectAndCompute(grey, None) for grey in greys)
    if min(len(from_points), len(to_points)) < MIN_MATCHED_POINTS:
        return None
    matches = cv2.BFMatcher(crossCheck=True).match(from_looks, to_looks)
    pairs = np.array([(from_points[match.queryIdx].pt, to_points[match.trainIdx].pt) for match in matches], np.float32)
    if len(pairs) < MIN_MATCHED_POINTS:
        return None
    matrix, agreeing = cv2.estimateAffine2D(pairs[:, 0].copy(), pairs[:, 1].copy(), ransacReprojThreshold=1.5)
    return matrix if matrix is not None and agreeing.sum() >= MIN_MATCHED_POINTS else None


def covered_share(placement: Floats, moving: Pixels, fixed: Pixels) -> float:
    """How much of `fixed` has a counterpart in `moving`."""
    return float(cv2.warpAffine(np.ones(moving.shape[:2], np.uint8), placement, fixed.shape[1::-1]).mean())


def picture_difference(fixed: Pixels, moving: Pixels, placement: Floats | None) -> tuple[Pixels, Floats]:
    """`moving` laid over `fixed`, and their local difference in grey levels once overall colour is matched."""
    height, width = fixed.shape[:2]
    if placement is None:
        placement = np.diag([width / moving.shape[1], height / moving.shape[0], 0])[:2]
    placed = cv2.warpAffine(moving, placement, (width, height), flags=cv2.INTER_CUBIC)
    covered = cv2.warpAffine(np.ones(moving.shape[:2], np.uint8), placement, (width, height))
    covered = cv2.erode(covered, np.ones((11, 11), np.uint8), borderValue=(0,))
    # The blur forgives codec noise and a fraction of a pixel in the placement.
    first, second = (cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), 1.2) for pixels in (fixed, placed))
    (first_mean, first_spread), (second_mean, second_spread) = (
        cv2.meanStdDev(p, mask=covered) for p in (first, second)
    )
    matched = (second - second_mean.T) * (first_spread / np.maximum(second_spread, 1e-3)).T + first_mean.T
    return placed, cv2.GaussianBlur((np.abs(first - matched).mean(-1) * covered).astype(np.float32), (0, 0), 5)
