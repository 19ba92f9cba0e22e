"""Measure a model on labelled files, through the product's own pipeline."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from scipy.stats import binomtest
from tqdm import tqdm

from detector.analysis import Kind, SignalName, Verdict
from detector.errors import MediaError
from detector.media.probe import probe
from detector.models.card import Calibration, Estimate, Result
from detector.models.model import Model
from detector.progress import silent
from detector.scoring.fusion import fuse
from detector.scoring.media import read_media
from detector.scoring.readings import Readings
from trainer.data.sample import Collection, DataError, Sample
from trainer.data.splits import fixed_role
from trainer.data.stills import video_stills
from trainer.metrics import Metric, auc, equal_error_rate, interval

UNASSESSED_SCORE = 0.5  # A file without a score still counts, as a coin toss.
MIN_GROUPS = 3  # Resampling fewer gives no honest interval.
COLLECTION_SIGNALS: dict[Collection, tuple[str, SignalName]] = {
    "video": ("Face video", "face"),
    "faces": ("Face stills", "face"),
    "images": ("Generated pictures", "image"),
    "audio": ("Speech", "voice"),
}
KIND_TITLES: dict[Kind, str] = {"video": "Videos", "image": "Pictures", "audio": "Recordings"}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Examined:
    sample: Sample
    readings: Readings


def evaluate(samples: Sequence[Sample], model: Model) -> list[Result]:
    """On the official test split or the fixed test sources. Failing those on every file, familiar datasets apart."""
    if test := [sample for sample in samples if (sample.split or fixed_role(sample)) == "test"]:
        sets = {"test": test + video_stills(test)}
    else:
        familiar = {source.name for source in model.card.sources}
        sets = {
            "given": [sample for sample in samples if sample.dataset not in familiar],
            "trained on": [sample for sample in samples if sample.dataset in familiar],
        }
    results = []
    for role, members in sets.items():
        examined, calibration = examine(members, model), model.card.calibration
        results += results_of(examined, calibration, role) + results_by_source(examined, calibration, role)
    if not results:
        raise DataError("None of the listed files could be read.")
    return results


def examine(samples: Iterable[Sample], model: Model) -> list[Examined]:
    """Only logits are kept, so memory doesn't grow with the media."""
    examined = []
    for sample in tqdm(list(samples), desc="Scoring", mininterval=5):
        try:
            examined.append(Examined(sample, read_media(probe(sample.path), model, silent)))
        except MediaError as error:
            log.warning("Skipped %s. %s", sample.path, error)
    return examined


def signal_label(sample: Sample, signal: SignalName) -> bool | None:
    """What a signal should say of a file. A swapped face is not a generated picture, nor the reverse."""
    if signal == "voice":
        return sample.sound_fake
    is_its_own = COLLECTION_SIGNALS[sample.collection][1] == signal
    return sample.picture_fake if is_its_own or not sample.picture_fake else None


def results_of(examined: Sequence[Examined], calibration: Calibration, role: str) -> list[Result]:
    """The verdicts on each kind of file, then each signal on the files that were labelled for it."""
    fused = [(item.sample, fuse(item.readings, calibration)) for item in examined]
    results = []
    for kind, title in KIND_TITLES.items():
        if rows := [(s, s.fake, f["score"], f["verdict"]) for s, f in fused if f["kind"] == kind]:
            results.append(_result(title, kind, None, role, rows))
    for collection, (title, signal) in COLLECTION_SIGNALS.items():
        members = [(s, f) for s, f in fused if s.collection == collection and signal_label(s, signal) is not None]
        if rows := [(s, bool(signal_label(s, signal)), f["signals"][signal].score, f["verdict"]) for s, f in members]:
            results.append(_result(title, members[0][1]["kind"], signal, role, rows))
    return results


def results_by_source(examined: Sequence[Examined], calibration: Calibration, role: str) -> list[Result]:
    """Each signal within each source that holds both classes: there, the source itself can't give the label away."""
    groups = Counter(source for source, _ in {(item.sample.source, item.sample.group) for item in examined})
    return [
        result.model_copy(update={"source": source})
        for source, count in sorted(groups.items())
        if count >= MIN_GROUPS
        for result in results_of([item for item in examined if item.sample.source == source], calibration, role)
        if result.signal and result.auc
    ]


def _result(
    title: str, kind: Kind, signal: SignalName | None, role: str, rows: list[tuple[Sample, bool, float | None, Verdict]]
) -> Result:
    labels, groups = [label for _, label, _, _ in rows], [sample.group for sample, *_ in rows]
    scores = [UNASSESSED_SCORE if score is None else score for _, _, score, _ in rows]
    genuine, fake = (Counter(verdict for _, label, _, verdict in rows if label == wanted) for wanted in (False, True))

    def ranking(metric: Metric) -> Estimate | None:
        return (
            _estimate(metric(labels, scores), *interval(metric, labels, scores, groups)) if genuine and fake else None
        )

    def share(verdicts: Counter[Verdict], verdict: Verdict) -> Estimate | None:
        if signal or not verdicts:
            return None
        test = binomtest(verdicts[verdict], verdicts.total())
        return _estimate(test.statistic, *test.proportion_ci(method="wilson"))

    return Result(
        title=title,
        kind=kind,
        signal=signal,
        role=role,
        genuine=genuine.total(),
        fake=fake.total(),
        auc=ranking(auc),
        equal_error_rate=ranking(equal_error_rate),
        false_alarms=share(genuine, "likely_fake"),
        caught=share(fake, "likely_fake"),
        missed=share(fake, "little_evidence"),
        inconclusive=share(genuine + fake, "inconclusive"),
    )


def _estimate(value: float, low: float, high: float) -> Estimate:
    return Estimate(value=round(value, 4), low=round(low, 4), high=round(high, 4))
