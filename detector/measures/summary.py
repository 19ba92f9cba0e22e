"""The `evidence` of a record: each measurement's findings, without its curves and pictures."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import scipy.signal  # noqa: F401  Loaded now, or the two threads below would race to import it.

from detector.analysis import Analysis
from detector.measures import needs
from detector.measures.blinks import measure_blinks
from detector.measures.breathing import measure_breathing
from detector.measures.error_levels import measure_error_levels
from detector.measures.file_facts import measure_file_facts
from detector.measures.head_pose import measure_head_pose
from detector.measures.identity import measure_identity_drift
from detector.measures.jitter import measure_jitter
from detector.measures.lip_sync import measure_lip_sync
from detector.measures.motion import measure_motion
from detector.measures.noise import measure_noise
from detector.measures.pulse import measure_pulse
from detector.measures.pulse_agreement import measure_pulse_agreement
from detector.measures.skin_colour import measure_skin_colour
from detector.measures.spectrum import measure_spectrum
from detector.measures.trace import Trace
from detector.measures.voice_quality import measure_voice_quality
from detector.progress import Progress
from detector.record import Record

PER_PERSON: dict[str, Callable[[Analysis, Progress], Any]] = {
    "pulse": measure_pulse,
    "blinks": measure_blinks,
    "head_pose": measure_head_pose,
    "jitter": measure_jitter,
    "skin_colour": measure_skin_colour,
    "pulse_agreement": measure_pulse_agreement,
    "breathing": measure_breathing,
    "identity_drift": measure_identity_drift,
    "lip_sync": measure_lip_sync,
}
PER_FILE: dict[str, tuple[needs.Obstacle, Callable[[Analysis, Progress], Record]]] = {
    "voice": (needs.speech, measure_voice_quality),
    "error_levels": (needs.picture, measure_error_levels),
    "spectrum": (needs.picture, measure_spectrum),
    "noise": (needs.picture, measure_noise),
    "motion": (needs.video, measure_motion),
    "file": (needs.nothing, measure_file_facts),
}


def summarise_evidence(analysis: Analysis, progress: Progress) -> dict[str, Any]:
    with ThreadPoolExecutor(1) as beside:
        of_file = beside.submit(_of_file, analysis, progress)
        evidence = _of_people(analysis, progress) | of_file.result()
    return evidence | {"provenance": analysis.provenance and analysis.provenance.model_dump()}


def _of_people(analysis: Analysis, progress: Progress) -> dict[str, Any]:
    return {
        name: [] if needs.face_video(analysis) else [_findings(person) for person in measure(analysis, progress)]
        for name, measure in PER_PERSON.items()
    }


def _of_file(analysis: Analysis, progress: Progress) -> dict[str, Any]:
    return {
        name: {"reason": reason} if (reason := obstacle(analysis)) else _findings(measure(analysis, progress))
        for name, (obstacle, measure) in PER_FILE.items()
    }


def _findings(measured: Record) -> dict[str, Any]:
    drawings = {name for name, value in measured if isinstance(value, Trace) or name.endswith(("picture", "traces"))}
    return measured.model_dump(mode="json", exclude=drawings)
