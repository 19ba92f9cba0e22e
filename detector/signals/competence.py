"""When a file lies outside what the model knows, its score stands but its verdict is withheld."""

from collections.abc import Sequence

from detector.analysis import Kind
from detector.faces.quality import BLURRED, DRAWN
from detector.signals.people import TOO_BRIEF
from detector.signals.readings import Subject


def doubts_about(kind: Kind, subjects: Sequence[Subject]) -> list[str]:
    """Why no verdict can be given. If a still's largest face is blurred or drawn, so is the picture."""
    stated = [subject.doubt for subject in subjects if subject.doubt]
    faces = [subject for subject in subjects if subject.places]
    if kind == "image" and faces and faces[0].reason in (BLURRED, DRAWN) and not any(s.readings for s in faces):
        return stated or [f"The model knows no pictures like this one: {faces[0].reason}."]
    return stated


def unexamined_faces(subjects: Sequence[Subject]) -> list[str]:
    """The other signals can accuse such a file, but can't clear it."""
    faces = [subject for subject in subjects if subject.places and subject.reason != TOO_BRIEF]
    return [f"No face could be examined: {faces[0].reason}."] if faces and not any(s.readings for s in faces) else []
