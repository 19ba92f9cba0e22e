"""Join the two fields of broadcast and camcorder video. Their combed edges would look like a forgery's."""

import contextlib
import itertools
from collections import deque
from collections.abc import Iterable, Iterator

import av
import av.filter

Timed = tuple[float, av.VideoFrame]

PROGRESSIVE = (0, 1)  # FFmpeg's field orders "unknown" and "progressive".


def deinterlaced(frames: Iterable[Timed]) -> Iterator[Timed]:
    """One frame for each, at the time of its first field."""
    for (is_interlaced, *_), run in itertools.groupby(frames, lambda timed: _form(timed[1])):
        yield from (_filtered if is_interlaced else iter)(run)


def _form(frame: av.VideoFrame) -> tuple[bool, int, int, str]:
    return bool(frame.interlaced_frame), frame.width, frame.height, frame.format.name


def _filtered(run: Iterator[Timed]) -> Iterator[Timed]:
    first, graph, times_s = next(run), av.filter.Graph(), deque[float]()
    _, width, height, _ = _form(first[1])
    source = graph.add_buffer(width=width, height=height, format=first[1].format, time_base=first[1].time_base)
    graph.link_nodes(source, graph.add("bwdif", "mode=send_frame"), graph.add("buffersink")).configure()
    for time_s, frame in itertools.chain([first], run, [(0.0, None)]):
        times_s.append(time_s)
        graph.vpush(frame)
        with contextlib.suppress(av.BlockingIOError, av.EOFError):
            while joined := graph.vpull():
                yield times_s.popleft(), joined
