"""Recalibrate the active model on the settled reviews, and compare the two on reviews that were held out."""

import time
from collections import Counter

from detector.models.card import Result
from detector.models.registry import find_checkpoint, user_models
from detector.progress import Progress
from detector.record import Record
from detector.scorers.registry import load_scorer
from detector.storage import home
from trainer.data.readers import reviews
from trainer.data.sample import DataError, Sample
from trainer.evaluation.calibration import calibrate
from trainer.evaluation.examining import Examined, examine, judgeable
from trainer.evaluation.results import results_of
from trainer.evaluation.scores import examined_of, score_table, stored_scores
from trainer.publishing.recalibrating import COMPARISON_FILE, save_copy
from trainer.runs.progress import listener

MIN_TO_LEARN, MIN_HELD_OUT = 5, 2  # Of each class.
MAX_REVIEWS = 400  # The latest, which keeps it to minutes.
HELD_OUT = "held-out reviews"


class Comparison(Record):
    current: str
    challenger: str
    learnt_from: int
    results: dict[str, list[Result]]  # By model.


def learn_from_reviews(progress: Progress) -> Comparison:
    current = find_checkpoint()
    samples = judgeable(reviews.read(home()), current.card)
    learning, held_out = ([s for s in samples[-MAX_REVIEWS:] if (s.split == "test") == out] for out in (False, True))
    _check_enough(learning, held_out)
    listener.set(progress)
    model, earlier = load_scorer(current.name), examined_of(stored_scores(current.folder))
    learnt = [*filter(_is_fully_judged, examine(learning, model, "reviewed"))]
    tested = [*filter(_is_fully_judged, examine(held_out, model, HELD_OUT))]
    calibration = calibrate(earlier, learnt, current.card.calibration.false_alarms)
    if not calibration.thresholds or current.card.calibration.thresholds.keys() - calibration.thresholds.keys():
        raise DataError(
            f"{current.name} has too few validation scores, and these reviews alone are too few to calibrate it."
        )
    name = f"reviews-{time.strftime('%Y%m%d-%H%M%S')}"
    results = {
        model_name: [result for result in results_of(score_table(tested, own), HELD_OUT) if not result.signal]
        for model_name, own in ((current.name, current.card.calibration), (name, calibration))
    }
    comparison = Comparison(current=current.name, challenger=name, learnt_from=len(learnt), results=results)
    # The reviewed files' own scores stay out of it, so that deleting a case leaves nothing behind.
    files = {COMPARISON_FILE: comparison.model_dump_json().encode()}
    save_copy(name, current, earlier, calibration, {"reviews": len(learnt)}, results[name], files)
    return comparison


def _is_fully_judged(item: Examined) -> bool:
    """A file is not known to be genuine if the reviewer couldn't tell of something that the model scored."""
    return item.facts.fake or all(item.facts.label(s.signal) is not None for s in item.readings.subjects if s.readings)


def _check_enough(learning: list[Sample], held_out: list[Sample]) -> None:
    learnt, tested = (Counter(sample.fake for sample in part) for part in (learning, held_out))
    if min(learnt[False], learnt[True]) < MIN_TO_LEARN or min(tested[False], tested[True]) < MIN_HELD_OUT:
        raise DataError(
            f"There are too few settled reviews. It takes {MIN_TO_LEARN} genuine and {MIN_TO_LEARN} manipulated files "
            f"to learn from, and {MIN_HELD_OUT} of each among the third that is held out. So far there are "
            f"{learnt[False]} and {learnt[True]} to learn from, and {tested[False]} and {tested[True]} held out."
        )


def latest_comparison() -> Comparison | None:
    files = sorted(user_models().glob(f"*/{COMPARISON_FILE}"))  # Their names hold the time.
    return Comparison.model_validate_json(files[-1].read_bytes()) if files else None
