"""Read the cards that earlier releases wrote. Their files are never changed, so a model keeps its hash."""

from typing import Any

from detector.models.calibration import SCALES, scales_key


def from_format_1(card: dict[str, Any]) -> dict[str, Any]:
    calibration = dict(card.get("calibration", {}))
    alone = calibration.pop("lone_uppers", {})
    by_scales = {
        scales_key(kind, [scale]): limits | {"upper": max(limits["upper"], alone[scale])}
        for kind, limits in calibration.get("thresholds", {}).items()
        for scale in SCALES[kind].values()
        if scale in alone
    }
    return card | {
        "format_version": 2,
        "options": {name: value for name, value in card.get("options", {}).items() if name != "hears_neurons"},
        "inputs": {name: value for name, value in card.get("inputs", {}).items() if name != "checks_faces"},
        "calibration": calibration | {"by_scales": by_scales, "false_alarms": 0.05, "averages_signals": True},
        # That format called any test files unseen, even those drawn from the training data's own folder.
        "results": [r | {"role": r["role"].replace("test", "unchecked test")} for r in card.get("results", [])],
    }
