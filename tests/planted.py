"""Analyses of made videos, without the cost of a model."""

from detector.analysis import Analysis, Place, Track, Window
from detector.faces.sampling import sample_faces
from detector.media.container import Coverage
from detector.media.probe import probe
from detector.storage import sha256_of


def tracked(path):
    """Real tracks. Their scores are placeholders, which measurements only test for being there."""
    media, coverage, places = probe(path), Coverage(), {}
    for _, sightings in sample_faces(media, 3, coverage):
        for seen in sightings:
            places.setdefault(seen.track, []).append(Place(time_s=seen.time_s, **seen.face.square._asdict()))
    tracks = [
        Track(id=number, start_s=seen[0].time_s, end_s=seen[-1].time_s, score=0.5, places=seen)
        for number, seen in places.items()
    ]
    duration_s = coverage.end_s or media.declared_duration_s
    return Analysis(
        path=str(path),
        sha256=sha256_of(path),
        kind=media.kind,
        duration_s=duration_s,
        tracks=tracks,
        voice_windows=[Window(start_s=0, end_s=duration_s, score=0.5)] if media.has_sound else [],
    )
