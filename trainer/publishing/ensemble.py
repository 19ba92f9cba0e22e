"""Save several models as one, calibrated on files that none of them was trained on."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from detector.analysis import SIGNALS
from detector.errors import ModelError
from detector.models.card import ENSEMBLE, MEMBERS_FOLDER, Card
from detector.models.model import load_model
from detector.models.registry import CARD_FILE, Checkpoint, check_new_name, find_checkpoint, save_card
from detector.progress import Progress, silent
from detector.scorers.ensemble import pooled
from detector.scorers.network import can_judge
from detector.storage import sha256_of
from detector.verdict.fusion import fuse
from trainer.data.readers import read_dataset
from trainer.data.splits import assign_roles, with_validation
from trainer.data.stills import video_stills
from trainer.evaluation.calibration import calibrate
from trainer.evaluation.examining import Examined, examine
from trainer.evaluation.scores import examined_of, score_table, stored_scores
from trainer.publishing.saving import publish, write_results
from trainer.runs.progress import listener


def save_ensemble(name: str, models: list[str], data: Path | None = None, progress: Progress = silent) -> str:
    """Calibrated on the members' stored scores, or on the validation files of `data`. Returns its folder."""
    listener.set(progress)
    check_new_name(name)
    members = [find_checkpoint(model) for model in models]
    if len({member.name for member in members}) < max(2, len(members)):
        raise ModelError("An ensemble needs two or more models, each named once.")
    if nested := [member.name for member in members if member.card.architecture == ENSEMBLE]:
        raise ModelError(f"{nested[0]} is an ensemble itself: name its members instead.")
    with tempfile.TemporaryDirectory() as scratch:
        card = _copy_members(members, folder := Path(scratch) / name)
        examined = _examined(data, folder) if data else _from_stored_scores(members)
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
    card = Card(
        architecture=ENSEMBLE,
        options={"members": [member.name for member in members]},
        inputs=next((member for member in members if "face" in member.card.signals), members[0]).card.inputs,
        signals=[signal for signal in SIGNALS if any(signal in member.card.signals for member in members)],
        weights={card: sha256_of(folder / card) for card in cards},
        parameters=sum(member.card.parameters for member in members),
        trained_parameters=sum(member.card.trained_parameters for member in members),
        sources=list({source.name: source for source in sources}.values()),
    )
    save_card(card, folder)
    return card


def _examined(data: Path, folder: Path) -> list[Examined]:
    model, samples, examined = load_model(str(folder)), with_validation(assign_roles(read_dataset(data))), []
    familiar = {source.name for source in model.card.sources}
    for role in ("validation", "test"):
        # Roles that are drawn afresh say nothing of which files of a familiar dataset a member has seen.
        chosen = [s for s in samples if s.role == role and (s.split or s.dataset not in familiar)]
        examined += examine(chosen + video_stills(chosen), model, role)
    return examined


def _from_stored_scores(members: Sequence[Checkpoint]) -> list[Examined]:
    """The files that every member who can judge them has scored, in the same role."""
    scored = defaultdict(list)
    for member in members:
        if (table := stored_scores(member.folder)).empty:
            raise ModelError(f"{member.name} has no stored scores to calibrate on: use `unseam ensemble --data PATH`.")
        for item in examined_of(table.drop_duplicates(["sha256", "kind", "role"])):
            fused = fuse(item.readings, member.card.calibration)
            scored[item.facts.sha256, item.readings.kind, item.facts.role].append((item.facts, fused))
    return [
        Examined(own[0][0], pooled(kind, [fused for _, fused in own]))
        for (_, kind, _), own in scored.items()
        if len(own) == sum(can_judge(member.card.signals, kind) for member in members)
    ]
