"""A training run: a recipe, then calibration, then the test, all kept in one folder."""

import json
import logging
import pkgutil
import re
import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from detector.models.card import Card, Source
from detector.models.model import load_model
from detector.models.registry import model_folders, user_models
from detector.models.weights import save_card, save_checkpoint
from detector.storage import home
from trainer.audit import audit, audit_text
from trainer.calibration import calibrate
from trainer.data.readers import read_dataset
from trainer.data.sample import DataError, Sample
from trainer.data.splits import assign_roles
from trainer.data.stills import video_stills
from trainer.evaluation import examine, results_by_source, results_of
from trainer.model_card import model_card
from trainer.recipes import RECIPES
from trainer.recipes.recipe import Recipe, Trained

log = logging.getLogger(__name__)


def train_model(recipe_name: str, data: Path, overrides: Mapping[str, str], name: str) -> Path:
    """Returns the new model's folder. Called again with the same arguments, an interrupted run resumes."""
    if recipe_name not in RECIPES:
        raise DataError(f"There is no recipe named {recipe_name!r}: choose from {', '.join(RECIPES)}.")
    recipe: Recipe[Any] = pkgutil.resolve_name(RECIPES[recipe_name])
    settings, samples = _settings(recipe, overrides), assign_roles(read_dataset(data))
    training = {"recipe": recipe_name, "settings": settings.model_dump(mode="json")}
    folder = _claim_folder(name, training | {"data": str(data.resolve()), "files": len(samples)})
    log.info("%s\n", audit_text(audit(samples)))
    trained = recipe.train([s for s in samples if s.role in ("train", "validation")], settings, folder)
    facts = {"training": training, "sources": _sources([s for s in samples if s.role == "train"])}
    card = save_checkpoint(trained.network, trained.card.model_copy(update=facts), folder / "model")
    card = _calibrated_and_tested(card, trained, samples, folder / "model")
    save_card(card, folder / "model")
    (folder / "model" / "README.md").write_text(model_card(name, card), encoding="utf-8")
    user_models().mkdir(exist_ok=True)
    return Path(shutil.move(folder / "model", user_models() / name))


def _settings(recipe: Recipe[Any], overrides: Mapping[str, str]) -> Any:
    try:
        return recipe.settings.model_validate(overrides)
    except ValidationError as error:
        problem, names = error.errors()[0], ", ".join(recipe.settings.model_fields)
        raise DataError(f"Setting {problem['loc'][0]}: {problem['msg'].lower()}. The settings are {names}.") from error


def _claim_folder(name: str, request: dict[str, Any]) -> Path:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise DataError("A model's name is up to 64 letters, digits, dots and hyphens.")
    if name in model_folders():
        raise DataError(f"A model named {name!r} exists already: choose another name.")
    record = home() / "runs" / name / "run.json"
    if record.exists() and json.loads(record.read_bytes()) != request:
        raise DataError(
            f"The run {name!r} was started with other data or settings: repeat them, or choose another name."
        )
    record.parent.mkdir(parents=True, exist_ok=True)
    record.write_text(json.dumps(request, indent=1), encoding="ascii")
    return record.parent


def _sources(samples: Sequence[Sample]) -> list[Source]:
    by_dataset = defaultdict(list)
    for sample in samples:
        by_dataset[sample.dataset].append(sample.terms)
    return [
        Source(name=name, files=len(terms), terms=sorted(set(terms) - {""}))
        for name, terms in sorted(by_dataset.items())
    ]


def _calibrated_and_tested(card: Card, trained: Trained, samples: Sequence[Sample], folder: Path) -> Card:
    """Scores come from the saved checkpoint, through the same code as a user's file."""
    model = load_model(str(folder))
    by_role = {role: [s for s in samples if s.role == role] for role in ("validation", "holdout", "test")}
    validation = [*examine(by_role["validation"] + video_stills(by_role["validation"]), model), *trained.left_out]
    calibration = calibrate(validation)
    holdout = examine(by_role["holdout"], model)
    test = examine(by_role["test"] + video_stills(by_role["test"]), model)
    untrained = [
        e for e in (*validation, *holdout, *test) if e.sample.role != "train" and e.sample.collection == "video"
    ]
    results = [
        *results_of(test, calibration, "test"),
        *results_by_source(test, calibration, "test"),
        *results_of(validation, calibration, "validation"),
        *results_of(holdout, calibration, "holdout"),
        *trained.results,
        *(result for result in results_of(untrained, calibration, "not trained on") if result.signal),
    ]
    return card.model_copy(update={"calibration": calibration, "results": results})
