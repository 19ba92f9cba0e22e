"""An ensemble's readings, from those of its members."""

from collections.abc import Sequence
from statistics import fmean

from detector.analysis import SIGNALS, Judgement, SignalName
from detector.models.calibration import Line, log_ratio_of, log_ratios
from detector.signals.readings import NOT_ITS_SIGNAL, Caveat, Member, Reading, Readings, Subject

# Members share fewer validation sources than each had, too few to vouch for an accusation that none of them makes.
NO_MEMBER_ACCUSES = Caveat(note="No member of this ensemble finds strong signs alone.", bars="accusing")


def pooled(readings: Readings, opinions: Sequence[Judgement]) -> Readings:
    """`opinions` are the members' own. A signal's logit is the mean log odds of those that scored it.

    Members cut a file into different windows. So the first gives the windows, and they are shifted to that mean.
    """
    members, subjects, leads = list(zip(readings.members, opinions, strict=True)), list[Subject](), list[str]()
    caveats = [*readings.caveats, *(caveat for member in readings.members for caveat in member.readings.caveats)]
    for signal in SIGNALS:
        scored = [(m, log_ratio_of(score)) for m, own in members if (score := own.signals[signal].score) is not None]
        if scored:
            lead, ratio = scored[0]
            subjects += _shifted(lead, signal, fmean(ratio for _, ratio in scored) - ratio)
            leads.append(lead.name)
        else:
            lead = min(members, key=lambda member: member[1].signals[signal].reason == NOT_ITS_SIGNAL)[0]
            subjects += [subject for subject in lead.readings.subjects if subject.signal == signal]
    if not any(own.verdict == "likely_fake" for own in opinions):
        caveats.append(NO_MEMBER_ACCUSES)
    caveats += [
        Caveat(note=f"Its member {member.name} finds signs of a fake.")
        for member, own in members
        if own.segments or own.verdict == "likely_fake"
    ]
    shown = f"The timeline's shape, the heatmaps and the attention come from {' and '.join(dict.fromkeys(leads))}."
    changes = {"subjects": subjects, "caveats": list(dict.fromkeys(caveats)), "notes": [shown] * bool(leads)}
    return readings.model_copy(update=changes | {"members": []})


def _shifted(member: Member, signal: SignalName, shift: float) -> list[Subject]:
    line: Line = member.calibration.line(signal, member.readings.kind)

    def moved(readings: list[Reading]) -> list[Reading]:
        return [reading._replace(logit=float(log_ratios(reading.logit, line)) + shift) for reading in readings]

    return [
        subject.model_copy(update={"readings": moved(subject.readings), "moments": moved(subject.moments)})
        for subject in member.readings.subjects
        if subject.signal == signal
    ]
