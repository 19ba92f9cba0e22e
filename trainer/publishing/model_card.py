"""A checkpoint's card as Markdown, so that its figures are never typed by hand."""

from collections.abc import Iterable, Mapping, Sequence

from detector.analysis import NEVER_DECIDES
from detector.models.card import ENSEMBLE, FORWARDED, Card, Estimate, Localisation, Result

ROLES = {
    "test": "Test sources, which neither training nor tuning saw",
    "validation": "Validation sources, which chose the settings, calibration and thresholds",
    "holdout": "Held-out groups of the training sources",
    "not trained on": "All groups kept out of training: the three sets above together",
    "held-out reviews": "Reviewed files that were held out of the recalibration",
    "given": "The given files",
    "trained on": "Files from datasets that the model was trained on, which flatter it",
}
METHOD = """\
Brackets hold 95% intervals: by resampling groups for AUC and equal error rate (EER), and Wilson's for shares. A file
without a score counts as 0.5. A false alarm is a genuine file called `likely_fake`; a fake is caught by `likely_fake`
and missed by `little_evidence`. Rows with those shares use the file's score, and the others one signal's. Face stills
and pictures include one frame of each test and validation video. ECE is the expected calibration error at even odds."""

SPLICING = """\
One to two seconds of a fake are spliced into a genuine file of the same group, and as a control as much genuine
material. AP is the average precision of `segments`, which must overlap the span by half."""


def model_card(name: str, card: Card) -> str:
    thresholds = [
        (kind, *(("never", "never") if limits == NEVER_DECIDES else (f"{limits.lower:.2f}", f"{limits.upper:.2f}")))
        for kind, limits in card.calibration.thresholds.items()
    ]
    alone = ", ".join(f"{scale.replace('_', ' ')} {upper:.2f}" for scale, upper in card.calibration.lone_uppers.items())
    settings = ", ".join(f"`{key}={value}`" for key, value in card.training.get("settings", {}).items())
    sections = [
        f"# Model card: {name}",
        f"Architecture `{card.architecture}`, with the signals {', '.join(card.signals)}. It has {card.parameters:,} "
        f"parameters, of which {card.trained_parameters:,} were trained. A score is evidence for a person to weigh, "
        "never proof.",
        f"It averages the log odds of {', '.join(card.options['members'])}."
        if card.architecture == ENSEMBLE
        else f"Trained by the `{card.training.get('recipe')}` recipe with {settings}.",
        *(
            ["It is `{from}`, recalibrated on {reviews} reviewed files.".format_map(card.training["recalibrated"])]
            if "recalibrated" in card.training
            else []
        ),
        "## Thresholds",
        _table(("Kind", "`little_evidence` under", "`likely_fake` over"), thresholds)
        if thresholds
        else "Uncalibrated: there was too little validation data, so every verdict is `inconclusive`.",
        *[f"A file with only one signal must also pass that signal's own threshold: {alone}."] * bool(alone),
        "## Results",
        METHOD,
        results_tables(card.results),
        *localisation_table(card.localisation),
        *(["## What it doesn't detect", _table(("Kind", "Missed"), card.blind_spots.items())] * bool(card.blind_spots)),
        "## Training data",
        "The terms of the data limit the weights: where any source below is for research or non-commercial use only, "
        "so are they. The labels are the sources' own, and the terms are as reported, not verified.",
        _table(
            ("Dataset", "Files", "Terms"),
            ((s.name, str(s.files), min(s.terms, key=len, default="")) for s in card.sources),
        ),
    ]
    return "\n\n".join(sections) + "\n"


def results_tables(results: Sequence[Result]) -> str:
    header = ("", "Genuine", "Fake", "AUC", "EER", "False alarms", "Caught", "Missed", "Inconclusive", "ECE")
    headings = {
        role + copies: heading + more
        for role, heading in ROLES.items()
        for copies, more in (("", ""), (FORWARDED, ": forwarded copies"))
    }
    return "\n\n".join(
        f"### {heading}\n\n" + _table(header, (_row(result) for result in results if result.role == role))
        for role, heading in headings.items()
        if any(result.role == role for result in results)
    )


def localisation_table(results: Sequence[Localisation]) -> list[str]:
    rows = [
        (
            f"{r.signal}, {r.role} sources",
            str(r.spans),
            _cell(r.average_precision, ".2f"),
            _cell(r.controls_flagged, ".0%"),
        )
        for r in results
    ]
    return ["### Short edits", SPLICING, _table(("", "Spans", "AP", "Controls with a segment"), rows)] * bool(rows)


def comparison_table(results: Mapping[str, Sequence[Result]]) -> str:
    """Several models' AUC side by side, on the same files. A cell is empty where a model lacks that signal."""
    pooled = {
        name: {(r.title, r.role): r for r in own if not r.source and not r.slice} for name, own in results.items()
    }
    columns = {key: result for own in pooled.values() for key, result in own.items() if result.auc}
    header = [
        f"{title}{f', {role}' * (role != 'test')} ({r.genuine} + {r.fake})" for (title, role), r in columns.items()
    ]
    rows = (
        [f"`{name}`", *(_cell(own[key].auc, ".2f") if key in own else "" for key in columns)]
        for name, own in pooled.items()
    )
    return _table(["AUC (genuine + fake files)", *header], rows)


def _row(result: Result) -> tuple[str, ...]:
    shares = (result.equal_error_rate, result.false_alarms, result.caught, result.missed, result.inconclusive)
    title = ": ".join(filter(None, [result.title, result.source, result.slice]))
    error = "" if result.calibration_error is None else f"{result.calibration_error:.2f}"
    counts = str(result.genuine), str(result.fake)
    return title, *counts, _cell(result.auc, ".2f"), *(_cell(share, ".0%") for share in shares), error


def _cell(estimate: Estimate | None, form: str) -> str:
    return f"{estimate.value:{form}} ({estimate.low:{form}}–{estimate.high:{form}})" if estimate else ""


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)
