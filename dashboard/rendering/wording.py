"""The plain words for a result, shared by every interface."""

from detector.analysis import NEVER_DECIDES, Analysis, Kind, Segment, Signal, SignalName, Track, Verdict
from detector.analysis import SHORT_VERDICTS as SHORT_VERDICTS
from detector.models.card import Card

VERDICTS: dict[Verdict, str] = {
    "likely_fake": "Strong signs of manipulation",
    "inconclusive": "Inconclusive: needs human review",
    "little_evidence": "Little evidence of manipulation",
    "not_assessed": "Could not be assessed",
}
SIGNALS: dict[SignalName, str] = {
    "face": "Face",
    "voice": "Voice",
    "image": "Generated picture",
    "sync": "Face with voice",
}
UNITS_S = {"days": 86_400, "h": 3600, "min": 60, "s": 1}
FINDINGS = {"genuine": "Genuine", "manipulated": "Manipulated", "cant_tell": "Can't tell"}
STATUSES = {
    "unqueued": "Not queued",
    "waiting": "Waiting for review",
    "second_opinion": "Needs a second opinion",
    "disputed": "Reviewers disagree",
    "settled": "Settled",
}
KINDS: dict[Kind, str] = {"video": "videos", "image": "pictures", "audio": "recordings"}


def person(track: int) -> str:
    return f"Person {track + 1}"


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def score_text(score: float) -> str:
    """Never 0.00 or 1.00, which would claim certainty."""
    return f"{min(max(score, 0.01), 0.99):.2f}"


def which_picture(analysis: Analysis, time_s: float) -> str:
    return f"The frame at {clock(time_s)}" if analysis.kind == "video" else "The picture"


def spans_text(spans_s: list[tuple[float, float]], most: int = 6) -> str:
    listed = ", ".join(f"{clock(start_s)} to {clock(end_s)}" for start_s, end_s in spans_s[:most])
    return listed + (f" and {len(spans_s) - most} more" if len(spans_s) > most else "")


def segment_text(segment: Segment) -> str:
    subject = SIGNALS[segment.signal] if segment.track is None else person(segment.track)
    subject += " with voice" if segment.signal == "sync" else ""
    return f"{subject} {spans_text([(segment.start_s, segment.end_s)])}"


def ranked_people(analysis: Analysis) -> list[Track]:
    """Those who were scored, the most suspicious first."""
    return sorted((track for track in analysis.tracks if track.score is not None), key=lambda t: -(t.score or 0))


def calibration_text(card: Card) -> str:
    limits = card.calibration.thresholds
    if kinds := [KINDS[kind] for kind in KINDS if limits.get(kind, NEVER_DECIDES) != NEVER_DECIDES]:
        return f"It is calibrated, and gives verdicts on {', '.join(kinds)}."
    if limits:
        return "It barely beats chance on its validation files, so it will always answer “inconclusive”."
    return "It is uncalibrated for lack of validation files, so it will always answer “inconclusive”."


def shown_signals(analysis: Analysis) -> dict[SignalName, Signal]:
    """`sync` needs a face and a voice, so without both it has nothing to add."""
    both = analysis.signals["face"].score is not None and analysis.signals["voice"].score is not None
    return {name: signal for name, signal in analysis.signals.items() if both or name != "sync" or signal.score}


def duration_text(seconds: float) -> str:
    return next(f"{seconds / size:.0f} {unit}" for unit, size in UNITS_S.items() if seconds >= 2 * size or size == 1)


def leading_signal(analysis: Analysis) -> SignalName | None:
    scores = {name: signal.score for name, signal in analysis.signals.items() if signal.score is not None}
    return max(scores, key=scores.__getitem__, default=None)


def declaration(analysis: Analysis) -> str | None:
    """What to say above the verdict when the file's own intact credentials admit to AI."""
    if not (provenance := analysis.provenance) or not provenance.declares_ai:
        return None
    signer = f" Signed by {provenance.signer}" if provenance.signer else " The signer is unnamed"
    trust = (
        "." if provenance.signer_trusted else "; the signature is intact, but the signer's identity was not checked."
    )
    return f"This file's Content Credentials declare that it was made or edited with generative AI.{signer}{trust}"


def explanation(analysis: Analysis) -> str:
    """What the verdict rests on, and what it doesn't mean."""
    leader = leading_signal(analysis)
    if leader is None:
        return analysis.error or "There is nothing in this file that the model can judge."
    if (limits := analysis.thresholds) is None:
        return "This model has not been calibrated for this kind of file, so its score can't support a verdict."
    if limits == NEVER_DECIDES:
        return "This model barely beats chance on such files from new sources, so it never gives them a verdict."
    if leader == "face":
        where = f"the face of {person(ranked_people(analysis)[0].id)}" if len(analysis.tracks) > 1 else "the face"
    else:
        where = {"voice": "the voice", "image": "the picture as a whole", "sync": "the face and voice together"}[leader]
    if analysis.verdict == "likely_fake":
        return f"The signs are strongest in {where}. Confirm them by other means before you publish a claim."
    if analysis.verdict == "inconclusive" and not limits.lower <= (analysis.score or 0) <= limits.upper:
        return f"For this file, the score alone can't support a verdict. Start with the evidence for {where}."
    if analysis.verdict == "inconclusive":
        return f"Both genuine and fake files score in this range. Start with the evidence for {where}."
    if analysis.segments:
        return "The file scores low as a whole, but some moments were flagged: a short edit would look like this."
    return "The model found few signs in what it examined. That does not show that the file is genuine."
