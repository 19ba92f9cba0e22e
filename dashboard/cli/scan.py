"""`unseam scan`."""

import contextlib
import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

from tqdm import tqdm

from dashboard import wording
from detector.analysis import Analysis, unreadable
from detector.errors import UnseamError
from detector.jobs.job import CrashError
from detector.jobs.runner import JobRunner
from detector.jobs.tasks import analyze_and_save, analyze_file
from detector.media.suffixes import KINDS_BY_SUFFIX, visible_files
from detector.models.registry import find_checkpoint


def run(arguments: Namespace) -> int:
    checkpoint = find_checkpoint(arguments.model)
    stamp, model = checkpoint.stamp, str(checkpoint.folder)
    paths = list(files_in(arguments.paths))
    if not paths:
        raise UnseamError("There is no video, image or recording in the given folders.")
    if arguments.out and arguments.out.suffix.lower() in KINDS_BY_SUFFIX:
        raise UnseamError(f"--out would replace {arguments.out} with JSON records: name a .jsonl file.")
    task, all_read = analyze_and_save if arguments.save else analyze_file, True
    with contextlib.ExitStack() as stack:
        out = stack.enter_context(arguments.out.open("w", encoding="utf-8")) if arguments.out else None
        runner = stack.enter_context(contextlib.closing(JobRunner()))
        bar = stack.enter_context(tqdm(paths, unit="file", leave=False))
        for path in bar:
            with runner.running(task, path=path, model=model, evidence=arguments.evidence) as job:
                try:
                    for state in job.watch():
                        done = "" if state.fraction is None else f" {state.fraction:.0%}"
                        bar.set_postfix_str(state.stage + done, refresh=sys.stderr.isatty())
                    analysis = job.result()
                except CrashError as error:
                    analysis = unreadable(path, str(error), stamp)
            all_read &= analysis.error is None
            record = json.dumps(analysis.to_record())
            if out:
                print(record, file=out, flush=True)
            bar.write(record if arguments.json else describe(analysis), sys.stdout)
            sys.stdout.flush()
    return 0 if all_read else 1


def files_in(paths: Iterable[str]) -> Iterator[str]:
    """Named files whatever their extension, and the media under named folders, hidden files apart."""
    for path in paths:
        if os.path.isdir(path):
            yield from (
                str(file) for file in visible_files(Path(path)) if file.suffix.lower() in (*KINDS_BY_SUFFIX, "")
            )
        else:
            yield path


def describe(analysis: Analysis) -> str:
    score = "" if analysis.score is None else f" (score {wording.score_text(analysis.score)})"
    lines = [
        f"{analysis.path}: {wording.VERDICTS[analysis.verdict]}{score}",
        wording.explanation(analysis),
        *analysis.notes,
    ]
    lines[1:1] = filter(None, [wording.declaration(analysis)])
    for signal_name, signal in () if analysis.error else wording.shown_signals(analysis).items():
        outcome = f"not examined: {signal.reason}" if signal.score is None else wording.score_text(signal.score)
        lines.append(f"{wording.SIGNALS[signal_name]}: {outcome}")
    lines += [f"Flagged: {wording.segment_text(segment)}" for segment in analysis.segments]
    if analysis.evidence:
        lines += [f"{measure}: {json.dumps(found)}" for measure, found in analysis.evidence.items() if found]
    # A name or a tag must not send escape codes to the terminal.
    return "\n  ".join("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)
