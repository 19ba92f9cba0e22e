import csv
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from made_cases import decision, make_case
from sqlalchemy.exc import IntegrityError

from dashboard.app.tabs.decision import parse_ranges
from dashboard.exports.reviews import reviews_csv
from dashboard.server.erasing import erase_case
from detector.cases import submissions
from detector.cases.database import StoreError, _engine, reading, writing
from detector.cases.listing import Query, list_files
from detector.cases.records import CaseError, NoSuchCaseError
from detector.cases.reviews import add_review, all_reviews, flag_case, history
from detector.cases.store import delete_file, get_case, media_path, plain_name
from detector.cases.tables import metadata
from trainer.data.readers import read_dataset
from trainer.data.readers.reviews import reviews_path

pytestmark = pytest.mark.usefixtures("own_home")

WRITER = """
import sys
from made_cases import decision
from detector.cases.reviews import add_review
for number in range(10**6):
    add_review(1 + number % 3, decision(sys.argv[1], note=str(number)))
    print(number, flush=True)
"""


def listed(**query):
    return [entry.name for entry in list_files(Query(**query))[0]]


def test_the_migrations_give_today_s_schema():
    with reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_newer_database_is_refused():
    with writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '99'")
    _engine.cache_clear()
    with pytest.raises(StoreError, match="newer version"):
        list_files(Query())


def test_doubtful_files_queue_once_and_others_when_flagged(tmp_path):
    calm = make_case(tmp_path, "calm", "little_evidence", 0.1)
    first = make_case(tmp_path, "Überfall", "likely_fake", 0.9)
    make_case(tmp_path, "unsure", "inconclusive", 0.55)
    make_case(tmp_path, "calm", model="weak", origin="comparison")
    assert (
        make_case(tmp_path, "Überfall", "likely_fake", 0.9) == first != make_case(tmp_path, "Überfall", model="other")
    )
    assert listed(view="queue", order="risk") == ["Überfall", "unsure"]
    flag_case(calm, "Ana", "100% sure the hands are off")
    assert listed(view="queue", order="uncertainty")[0] == "unsure" and listed(order="oldest")[0] == "calm"
    assert listed(search="üBER") == listed(verdict="likely_fake") == ["Überfall"]
    assert listed(search="%") == listed(flagged=True) == ["calm"]


def test_a_repeat_waits_for_no_writer_and_a_compared_file_still_queues(tmp_path, monkeypatch):
    monkeypatch.setattr("detector.cases.database.BUSY_TIMEOUT_S", 0)
    verdicts = ("inconclusive", "little_evidence")
    cases = [make_case(tmp_path, verdict, verdict) for verdict in verdicts]
    with writing():
        assert [make_case(tmp_path, verdict, verdict) for verdict in verdicts] == cases
    compared = make_case(tmp_path, "compared", origin="comparison")
    assert get_case(compared).status == "unqueued" and get_case(make_case(tmp_path, "compared")).status == "waiting"


def test_a_name_keeps_its_spelling_but_cannot_reverse_text():
    names = ("Screenshot 9.41\u202fAM.png", "نامه\u200cها.mp4", "面接\u3000一.mov")
    assert tuple(map(plain_name, names)) == names and plain_name("a/b\u202egpj.\nexe") == "b\ufffdgpj.\ufffdexe"


def test_a_second_opinion_a_disagreement_and_a_final_decision(tmp_path):
    case = make_case(tmp_path, "clip")
    steps = [
        (decision("Ana", wants_second_opinion=True), "second_opinion"),
        (decision("ana"), "second_opinion"),
        (decision("Ben", "manipulated"), "disputed"),
        (decision("Cy", "manipulated", ranges_s=[(1, 2)], manipulation="lip sync", final=True), "settled"),
    ]
    for decided, status in steps:
        add_review(case, decided)
        assert get_case(case).status == status
        if status == "second_opinion":
            assert (listed(view="queue", reviewer="ANA"), listed(view="queue", reviewer="Ben")) == ([], ["clip"])
    (sample,) = read_dataset(reviews_path())
    assert (sample.picture_fake, sample.sound_fake, sample.periods) == (True, False, ((1, 2),))
    assert not add_review(case, decision("Di", final=True)).final and get_case(case).status == "disputed"
    assert len(history(sample.group)) == 5


@pytest.mark.parametrize(
    ("changes", "words"),
    [({"reviewer": " "}, "name"), ({"sound": None}, "its sound"), ({"ranges_s": [(5, 60)]}, "past the end")],
)
def test_an_incomplete_review_is_refused(tmp_path, changes, words):
    with pytest.raises(CaseError, match=words):
        add_review(make_case(tmp_path, "clip"), decision(**{"reviewer": "Ana", "picture": "manipulated"} | changes))


def test_time_ranges_are_read_as_people_write_them():
    assert parse_ranges("1.5-3, 1:10 to 1:12.5;") == [(1.5, 3), (70, 72.5)]
    with pytest.raises(CaseError, match="no time range"):
        parse_ranges("1,5-3")


@pytest.mark.parametrize("statement", ["UPDATE reviews SET note = 'x'", "DELETE FROM reviews"])
def test_history_is_append_only(tmp_path, statement):
    add_review(make_case(tmp_path, "clip"), decision("Ana"))
    with pytest.raises(IntegrityError, match="append-only"), writing() as connection:
        connection.exec_driver_sql(statement)


def test_deleting_leaves_no_trace_in_the_store(tmp_path, own_home):
    case, kept = make_case(tmp_path, "secret name"), make_case(tmp_path, "other")
    add_review(case, decision("Ana", note="secret note"))
    delete_file(get_case(case).analysis.sha256)
    assert not [file for file in own_home.rglob("*") if file.is_file() and b"secret" in file.read_bytes()]
    assert Path(get_case(kept).analysis.path).exists()
    with pytest.raises(NoSuchCaseError):
        add_review(case, decision("Ana"))


def test_the_csv_holds_no_formula(tmp_path):
    add_review(make_case(tmp_path, "=1+1"), decision("@Ana", note='-2+3,"é"\n=4'))
    (row,) = csv.DictReader(io.StringIO(reviews_csv().decode("utf-8-sig")))
    assert (row["name"], row["reviewer"], row["note"]) == ("'=1+1", "'@Ana", '\'-2+3,"é"\n=4')


def test_eight_writers_killed_in_mid_write_lose_no_acknowledged_review(tmp_path):
    for name in "abc":
        make_case(tmp_path, name)
    options = {"stdout": subprocess.PIPE, "text": True, "env": os.environ | {"PYTHONPATH": str(Path(__file__).parent)}}
    writers = {name: subprocess.Popen([sys.executable, "-c", WRITER, name], **options) for name in "ABCDEFGH"}
    acknowledged = set()
    try:
        for name, writer in writers.items():
            acknowledged |= {(name, writer.stdout.readline().strip()) for _ in range(3)}
            assert writer.poll() is None
            writer.kill()
            acknowledged |= {(name, line) for line in writer.communicate()[0].split()}
    finally:
        for writer in writers.values():
            writer.kill()
    assert len(acknowledged) >= 24 and acknowledged <= {(review.reviewer, review.note) for _, review in all_reviews()}
    with reading() as connection:
        assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"


def test_a_flag_brings_a_file_back_and_agreement_keeps_its_ranges(tmp_path):
    add_review(case := make_case(tmp_path, "clip"), decision("Ana", "manipulated", ranges_s=[(1, 2)]))
    flag_case(case, "Ana", "")
    assert listed(view="queue", reviewer="Ana") == ["clip"]
    add_review(case, decision("Ben", "manipulated"))
    assert read_dataset(reviews_path())[0].periods == ((1, 2),)


def test_a_file_that_failed_for_lack_of_its_model_is_kept_and_retried():
    number = submissions.submit(io.BytesIO(b"clip"), "clip", "gone", "app")
    submissions.finish(submissions.get_submission(number), status="failed", error="No such model.")
    submissions.retry_failed(["default"], "default")
    retried = submissions.next_submission()
    assert retried.model == "default" and media_path(retried.sha256).read_text() == "clip"


def test_erasing_spares_the_user_s_own_copy(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (folder := tmp_path / "unseam-samples" / "clips").mkdir(parents=True)
    erase_case(make_case(folder, "clip"))
    assert (folder / "upload").exists() and listed() == []
