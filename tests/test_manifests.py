"""A manifest means the same however a spreadsheet saved it, and what is unclear is named with its line."""

import csv
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_media import texture, write_image

from trainer.data.readers import read_dataset
from trainer.data.sample import DataError

SEEDED = settings(derandomize=True, deadline=None, database=None)
SPELLINGS = {
    False: ["real", "REAL", " Genuine ", "bona fide", "Bona_Fide", "0", "0.0", "0,00", "0E+00"],
    True: ["fake", "Fake", "deepfake", "SPOOF\xa0", "1", "1.00", "1,0"],
}
texts = st.text("ab é语Ж😀,;|\t\"'#=", max_size=6).map(lambda text: f"x{text}x")
rows = st.booleans().flatmap(lambda fake: st.tuples(texts, st.just(fake), st.sampled_from(SPELLINGS[fake]), texts))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("manifests")


def read(folder, text):
    (folder / "manifest.csv").write_text(text, encoding="utf-8", newline="")
    return read_dataset(folder)


@SEEDED
@given(
    rows=st.lists(rows, min_size=1, max_size=5, unique_by=lambda row: row[0]),
    order=st.permutations(range(5)),
    heading=st.sampled_from([str.lower, str.upper, lambda name: f" {name.replace('_', ' ').title()}"]),
    dialect=st.fixed_dictionaries(
        {
            "delimiter": st.sampled_from(",;\t|"),
            "lineterminator": st.sampled_from(["\n", "\r\n", "\r"]),
            "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        }
    ),
    mark=st.sampled_from(["", "\ufeff"]),
    titles=st.lists(st.lists(texts, max_size=3), max_size=3),
    gap=st.sampled_from([[], [[]], [[""] * 5]]),
    slash=st.sampled_from("/\\"),
)
def test_every_way_of_saving_gives_the_same_samples(folder, rows, order, heading, dialect, mark, titles, gap, slash):
    table = [[heading(name) for name in ("path", "label", "group", "audio_fake", "")]]
    table += [[f"clips{slash}{name}.MP4", label, group, str(fake).upper(), ""] for name, fake, label, group in rows]
    writer = csv.writer(text := io.StringIO(), **dialect)
    writer.writerows(titles)
    for row in table:
        writer.writerows([[row[column] for column in order], *gap])
    assert [(s.path, s.fake, s.sound_fake, s.group, s.extras) for s in read(folder, mark + text.getvalue())] == [
        (folder / "clips" / f"{name}.MP4", fake, fake, group, ()) for name, fake, _, group in rows
    ]


@SEEDED
@given(st.lists(st.sampled_from(["a.mp4", "b.wav", "real", "1", "[[1, 2]]", *',,,\n\n"[\\\0 é']), max_size=14))
def test_any_text_gives_labelled_samples_or_a_message(folder, pieces):
    try:
        samples = read(folder, "path,label,fake_periods\nfirst.mp4,fake\n" + "".join(pieces))
    except DataError as error:
        assert re.search(r"manifest\.csv, line \d+", str(error))
    else:
        assert samples[0].fake and all(sample.path.suffix in (".mp4", ".wav") for sample in samples)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\npath,label\n\na.wav,real\nb.wav,reel\n", "line 6: label is 'reel'"),
        ('path,label,note\na.wav,real,"two\nlines"\nb.wav,,\n', "line 4: label is ''"),
        ('path,label,note\na.wav,real,"5 inch\nb.wav,fake,\n', "line 2 can't be split into cells"),
        ("path,label,fake_periods\na.mp4,fake,[[1,2]]\n", "line 2 has more cells than the header"),
        ('path,label,fake_periods\na.mp4,fake,"[[2,1]]"\n', "line 2: fake_periods is '[[2,1]]'"),
        ("path,label,Label\na.wav,real,fake\n", "line 1 names the column 'label' more than once"),
        ("path,label\na.wav,real\na.wav,fake\n", "line 3: 'a.wav' has the opposite label"),
        ("path,label\n,real\n", "line 2: the path '' is not"),
    ],
)
def test_a_row_that_cannot_be_trusted_is_named(folder, text, message):
    with pytest.raises(DataError, match=re.escape(message)):
        read(folder, text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_says_how_to_save(tmp_path, encoding):
    (tmp_path / "Manifest.CSV").write_text("path,label\nZoë.wav,real\n", encoding=encoding)
    with pytest.raises(DataError, match="save it as CSV UTF-8"):
        read_dataset(tmp_path)


def test_a_file_without_an_extension_is_known_by_its_content_but_only_inside_the_dataset(tmp_path):
    (data := tmp_path / "data" / "real").mkdir(parents=True)
    (data / "README").write_text("Pictures of walls")
    for path in (data / "IMG_1", tmp_path / "outside"):
        write_image(path, texture(48, 48), format="PNG")
    for samples in (read_dataset(data.parent), read(data.parent, "path,label\nreal/IMG_1,real\n")):
        assert [(sample.path.name, sample.collection) for sample in samples] == [("IMG_1", "images")]
    with pytest.raises(DataError, match="line 2"):
        read(data.parent, "path,label\n../outside,real\n")
