"""Save several models as one, calibrated on files that none of them was trained on."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from detector.analysis import SIGNALS
from detector.errors import ModelError
from detector.models.card import ENSEMBLE, MEMBERS_FOLDER, Card
from detector.models.registry import CARD_FILE, Checkpoint, check_new_name, find_checkpoint, save_card
from detector.progress import Progress, silent
from detector.signals.readings import Member, Readings
from detector.signals.registry import signals_for
from detector.storage import sha256_of
from detector.verdict.decision import without_members
from trainer.evaluation.calibration import calibrate
from trainer.evaluation.examining import Examined
from trainer.evaluation.familiarity import save_trained_on, trained_on
from trainer.evaluation.scores import examined_of, score_table, stored_scores
from trainer.publishing.recalibrating import examine_unlearnt
from trainer.publishing.saving import publish, write_results
from trainer.runs.progress import listener


def save_ensemble(name: str, models: list[str], data: Path | None = None, progress: Progress = silent) -> str:
    """Calibrated on the members' stored scores, or on the files of `data` that none has learnt. Returns its folder."""
    listener.set(progress)
    check_new_name(name)
    members = [find_checkpoint(model) for model in models]
    if len({member.name for member in members}) < max(2, len(members)):
        raise ModelError("An ensemble needs two or more models, each named once.")
    if nested := [member.name for member in members if member.card.architecture == ENSEMBLE]:
        raise ModelError(f"{nested[0]} is an ensemble itself: name its members instead.")
    with tempfile.TemporaryDirectory() as scratch:
        card = _copy_members(members, folder := Path(scratch) / name)
        examined = examine_unlearnt(data, find_checkpoint(str(folder))) if data else _from_stored_scores(members)
        calibration = calibrate(examined)
        card = card.model_copy(update={"calibration": calibration})
        write_results(name, card, score_table(examined, calibration), folder)
        return str(publish(name, folder))


def _copy_members(members: Sequence[Checkpoint], folder: Path) -> Card:
    """Copies, so that replacing a member later doesn't change the ensemble."""
    cards = [f"{MEMBERS_FOLDER}/{member.name}/{CARD_FILE}" for member in members]
    for member in members:
        (copy := folder / MEMBERS_FOLDER / member.name).mkdir(parents=True)
        for file in (*member.verified_weights(), member.folder / CARD_FILE):
            shutil.copyfile(file, copy / file.name)
    sources = sorted((source for member in members for source in member.card.sources), key=lambda s: (s.name, s.files))
    inputs = next((member for member in members if "face" in member.card.signals), members[0]).card.inputs
    card = Card(
        architecture=ENSEMBLE,
        options={"members": [member.name for member in members]},
        inputs=inputs.model_copy(update={"reads_frames": any(member.card.inputs.reads_frames for member in members)}),
        signals=[signal for signal in SIGNALS if any(signal in member.card.signals for member in members)],
        weights={card: sha256_of(folder / card) for card in cards},
        parameters=sum(member.card.parameters for member in members),
        trained_parameters=sum(member.card.trained_parameters for member in members),
        sources=list({source.name: source for source in sources}.values()),
    )
    save_card(card, folder)
    if all(learnt := [trained_on(member.folder) for member in members]):
        save_trained_on(frozenset().union(*learnt), folder)
    return card


def _from_stored_scores(members: Sequence[Checkpoint]) -> list[Examined]:
    """The files that every member who can judge them has scored, in the same role."""
    scored = defaultdict(list)
    for member in members:
        if (table := stored_scores(member.folder)).empty:
            raise ModelError(f"{member.name} has no stored scores to calibrate on: use `unseam ensemble --data PATH`.")
        for item in examined_of(table.drop_duplicates(["sha256", "kind", "role"])):
            own = Member(name=member.name, calibration=member.card.calibration, readings=item.readings)
            scored[item.facts.sha256, item.readings.kind, item.facts.role].append((item.facts, own))
    return [
        Examined(own[0][0], without_members(_together([member for _, member in own])))
        for (_, kind, _), own in scored.items()
        if len(own) == sum(bool(signals_for(member.card, kind)) for member in members)
    ]


def _together(members: list[Member]) -> Readings:
    return Readings(kind=members[0].readings.kind, duration_s=members[0].readings.duration_s, members=members)
