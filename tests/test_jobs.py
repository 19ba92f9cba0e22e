import contextlib
from pathlib import Path

import job_functions
import pytest

from detector.errors import MediaError
from detector.jobs.job import CancelledError, CrashError, Job, State
from detector.jobs.runner import JobRunner
from detector.jobs.scratch import scratch_folder


@pytest.fixture
def runner(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    monkeypatch.setenv("UNSEAM_HOME", str(tmp_path))
    with contextlib.closing(JobRunner(stall_s=8)) as runner:
        yield runner


def call(runner, function, **arguments):
    with runner.running(function, **arguments) as job:
        return job.result()


def wait_until_working(job):
    next(state for state in job.watch() if state.stage == "Working")


def test_values_cross_unchanged_and_nothing_is_left_behind(runner):
    text = 'видео "\n\udcff'  # Ends as a file name that is not UTF-8 does.
    assert call(runner, job_functions.echo, text=text) == text
    runner.close()
    assert not [file for file in scratch_folder().glob("jobs/*/*") if b"echo" in file.read_bytes()]


def test_a_job_finds_nothing_of_the_one_before(runner):
    left = Path(call(runner, job_functions.leave_things_behind))
    assert call(runner, job_functions.has_no_listener) and not left.exists()


def test_a_state_that_the_disk_cut_short_is_passed_over(tmp_path):
    job = Job.create(tmp_path, job_functions.process_id, {})
    with (job.folder / "states.jsonl").open("ab") as states:
        states.write(b'\n{"status":"runn')
    assert job.state().status == "queued"
    job.report(State(status="done"))
    assert job.state().status == "done"


def test_errors_keep_their_type_and_the_worker_stays_warm(runner):
    worker = call(runner, job_functions.process_id)
    with pytest.raises(MediaError, match="is empty"):
        call(runner, job_functions.refuse)
    with pytest.raises(CrashError, match="ZeroDivisionError"):
        call(runner, job_functions.divide_by_zero)
    assert call(runner, job_functions.process_id) == worker


@pytest.mark.parametrize("function", [job_functions.die, job_functions.hang])
def test_a_crash_or_a_hang_costs_one_job(runner, function):
    failing, following = runner.submit(function), runner.submit(job_functions.echo, text="next")
    with pytest.raises(CrashError):
        failing.result()
    assert following.result() == "next"


@pytest.mark.parametrize(("function", "survives"), [(job_functions.work_slowly, True), (job_functions.hang, False)])
def test_cancelling_kills_the_worker_only_if_it_must(runner, function, survives):
    worker, job = call(runner, job_functions.process_id), runner.submit(function)
    wait_until_working(job)
    job.cancel()
    with pytest.raises(CancelledError):
        job.result()
    assert (call(runner, job_functions.process_id) == worker) == survives


def test_a_queued_job_is_cancelled_without_waiting_for_its_turn(runner):
    running, queued = runner.submit(job_functions.work_slowly), runner.submit(job_functions.process_id)
    queued.discard()
    with pytest.raises(CancelledError):
        queued.result()
    assert not running.state().finished
    running.cancel()
    assert call(runner, job_functions.echo, text="next") == "next"
