"""What a measurement needs of a file. Each check gives the reason why the file won't do, or None."""

from collections.abc import Callable

from detector.analysis import Analysis

Obstacle = Callable[[Analysis], str | None]


def nothing(analysis: Analysis) -> str | None:
    return None


def a_score(analysis: Analysis) -> str | None:
    return "nothing was scored" if analysis.score is None else None


def picture(analysis: Analysis) -> str | None:
    return "there is no picture" if analysis.kind == "audio" else None


def video(analysis: Analysis) -> str | None:
    return None if analysis.kind == "video" else "this is not a video"


def face_video(analysis: Analysis) -> str | None:
    face = analysis.signals["face"]
    return video(analysis) or (f"no face was examined ({face.reason})" if face.score is None else None)


def speech(analysis: Analysis) -> str | None:
    voice = analysis.signals["voice"]
    return f"no speech was examined ({voice.reason})" if voice.score is None else None


def talking_face(analysis: Analysis) -> str | None:
    return face_video(analysis) or speech(analysis)
