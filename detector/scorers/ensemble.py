"""From a file to the fields of its Analysis, by one model or by an ensemble."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from detector.analysis import SIGNALS, Kind
from detector.media.probe import Media
from detector.models.model import Model
from detector.progress import Progress
from detector.scorers.network import NOT_ITS_SIGNAL, read_media
from detector.signals.readings import Reading, Readings, Subject
from detector.verdict.fusion import fuse, log_ratio_of, verdict_for

NO_MEMBER_ACCUSES = "No member of this ensemble finds strong signs alone."


def judge(media: Media, model: Model, progress: Progress) -> dict[str, Any]:
    if not model.members:
        return fuse(read_media(media, model, progress), model.card.calibration)
    own = {member: judge(media, member, progress) for member in model.members}
    fused = fuse(pooled(media.kind, list(own.values())), model.card.calibration)
    # Members cut a file into different windows, so only whole signals can be pooled.
    face, voice = (own.get(model.lead(signal), fused) for signal in ("face", "voice"))
    segments = [s for name, lead in (("face", face), ("voice", voice)) for s in lead["segments"] if s.signal == name]
    leads = dict.fromkeys(model.lead(name).checkpoint.name for name in SIGNALS[:3] if fused["signals"][name].score)
    notes = [note for fields in own.values() for note in fields["notes"]]
    notes += [f"The people's scores, timeline, heatmaps and attention come from {' and '.join(leads)}."] * bool(leads)
    notes += [NO_MEMBER_ACCUSES] * (verdict_for(fused["score"], fused["thresholds"]) != fused["verdict"])
    return fused | {
        "duration_s": max((fields["duration_s"] for fields in own.values() if fields["duration_s"]), default=None),
        "tracks": face["tracks"],
        "voice_windows": voice["voice_windows"],
        "segments": sorted(segments, key=lambda segment: segment.start_s),
        "notes": list(dict.fromkeys(notes)),
    }


def pooled(kind: Kind, fused: Sequence[Mapping[str, Any]]) -> Readings:
    """An ensemble's logit for a signal is the mean log odds of the members that scored it.

    Members share fewer validation sources than each had, too few to vouch for an accusation that none of them makes.
    """
    members, subjects = [fields["signals"] for fields in fused], []
    for name in SIGNALS:
        ratios = [log_ratio_of(score) for signals in members if (score := signals[name].score) is not None]
        reasons = [signals[name].reason for signals in members if signals[name].reason != NOT_ITS_SIGNAL]
        readings = [Reading(0, 0, fmean(ratios))] if ratios else []
        subjects.append(Subject(signal=name, readings=readings, reason=next(iter(reasons), NOT_ITS_SIGNAL)))
    return Readings(kind=kind, subjects=subjects, may_accuse=any(f["verdict"] == "likely_fake" for f in fused))
