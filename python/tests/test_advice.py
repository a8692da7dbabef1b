"""A message advises the option that its reader has: a keyword in Python, a flag in the command."""

import re
import shutil

import loaderlab
import pytest
from places import ROOT


def refusal(path, **options):
    with pytest.raises(loaderlab.LoaderError) as caught:
        list(loaderlab.Loader(path, 4, size=8, workers=0, **options))
    return str(caught.value)


@pytest.fixture
def folder(photos, tmp_path):
    for name in ("a.jpg", "cat/b.jpg", "dog/c.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(next(photos.rglob("*.jpg")), tmp_path / name)
    return tmp_path


def test_a_bad_sample(command, folder):
    (folder / "cat/b.jpg").write_bytes(b"")
    assert 'Use on_bad="skip" to leave out' in refusal(folder, label="none")
    said = command("load", folder, "--label=none", check=False).stderr
    assert "Use --on-bad skip to leave out" in said
    assert "`max_skips` raises" in refusal(folder, label="none", on_bad="skip", max_skips=0)


def test_a_folder(folder):
    advice = 'Say label="folder" to leave those out, where="folder=." to take them alone, or label='
    assert advice in refusal(folder)


@pytest.mark.parametrize(
    ("rows", "advice"),
    [
        (
            "path,label / a.jpg,cat / cat/b.jpg,NA",
            'where="label!=NA"; or add :number to `label` to',
        ),
        ("path,label,split / a.jpg,1,train / cat/b.jpg,2,val", 'with where="split=train", or'),
        ("path,x,y / a.jpg,0.5,0.75", 'say label="COLUMN,COLUMN" or label="all"'),
    ],
)
def test_a_list(folder, rows, advice):
    (folder / "list.csv").write_text(rows.replace(" / ", "\n"))
    assert advice in refusal(folder / "list.csv")


def test_every_flag_that_the_library_names_has_its_other_notations():
    def flags(path):
        return set(
            re.findall(r'[" ](--[a-z][a-z-]*)', "".join(re.findall(r'".*"', path.read_text())))
        )

    sources = [
        path
        for path in (ROOT / "loader").rglob("*.c")
        if "tests" not in path.relative_to(ROOT).parts
    ]
    named = set().union(*map(flags, sources))
    assert named - flags(ROOT / "loader/notation.c") == {"--gpus", "--shm-size"}  # Docker's
