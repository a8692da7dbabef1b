"""A trial's views, from real trials to the page in Chromium."""

import base64
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import made_up
import numpy
import pytest
from PIL import Image, ImageFile
from places import BUILD, LOADERLAB, ROOT, missing, peer_python

SCHEMA = json.loads((ROOT / "docs/record.schema.json").read_text())
JOB = Path(__file__).with_name("photo_job.py")
CUT = "cut-scan:path=000005.jpg"
FILE = "class_001/000005.jpg"
OF_CI = ("CI", "BUILD_ID", "JENKINS_URL", "TF_BUILD", "CODEBUILD_BUILD_ID", "TEAMCITY_VERSION")


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """Has photos/, and cut/ as a trial with CUT sees them."""
    path = tmp_path_factory.mktemp("views")
    make = ["make", "photos", "--count", "12", "--classes", "4", "--size", "128x96"]
    for words in (make, ["damage", "photos", "cut", "--damage", CUT]):
        subprocess.run([LOADERLAB, "data", *words], cwd=path, check=True, capture_output=True)
    return path


@pytest.fixture(scope="module")
def trial(place):
    """Gives a trial's record and what was printed."""

    def run(*words, **variables):
        env = {name: value for name, value in os.environ.items() if name not in OF_CI}
        env |= {"PYTHONPATH": str(BUILD / "python"), **variables}
        command = [LOADERLAB, "run", "--quiet", "--json", "-", *words]
        done = subprocess.run(command, cwd=place, env=env, capture_output=True, text=True)
        assert done.returncode != 2, done.stderr
        record = json.loads(done.stdout)
        jsonschema.validate(record, SCHEMA)
        if record["verdict"] == "skip":
            missing(record["summary"])
        return record, done.stderr

    return run


def on_cut_photo(trial, *habits, options=(), python=sys.executable, **variables):
    words = ["--check", "--data", "photos", "--damage", CUT, *options, "--", python, JOB, *habits]
    return trial(*words, **variables)[0]


@pytest.fixture(scope="module")
def wrong(trial):
    return on_cut_photo(trial)


def pixels_of(thumbnail):
    return numpy.array(Image.open(io.BytesIO(base64.b64decode(thumbnail["png"])))).astype(float)


def shrunk(path):
    ImageFile.LOAD_TRUNCATED_IMAGES = True
    try:
        return numpy.array(Image.open(path).resize((128, 96))).reshape(48, 2, 64, 2, 3).mean((1, 3))
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = False


def assert_shows_cut_photo(record, place, is_scaled=False):
    image, cut, whole = (
        record["wrong_image"],
        *(shrunk(place / d / FILE) for d in ("cut", "photos")),
    )
    assert abs(cut - whole).max() > 30
    if is_scaled:
        cut, whole = ((each - whole.min()) * 255 / numpy.ptp(whole) for each in (cut, whole))
    assert abs(pixels_of(image["trial"]) - cut.clip(0, 255)).max() <= (2 if is_scaled else 0.5)
    assert abs(pixels_of(image["control"]) - whole).max() <= (2 if is_scaled else 0.5)
    assert image["differs"]


def test_a_wrong_image_is_what_was_delivered_beside_the_controls(wrong, place):
    assert_shows_cut_photo(wrong, place)
    image = wrong["wrong_image"]
    assert (image["id"], image["field"], image["trial"]["values"]) == ("5", "0", "field 1 = 5")


@pytest.mark.parametrize(("habit", "field"), [("pillow", "0"), ("nested", "views.rgb")])
def test_a_sample_with_no_id_is_paired_by_its_place(trial, place, habit, field):
    record = on_cut_photo(trial, habit)
    assert_shows_cut_photo(record, place)
    assert (record["wrong_image"]["id"], record["wrong_image"]["field"]) == (None, field)


def test_an_unedited_pytorch_script_shows_its_normalised_tensor(trial, place):
    record = on_cut_photo(trial, "torch", "floats", python=peer_python("torch"))
    assert_shows_cut_photo(record, place, is_scaled=True)
    assert record["wrong_image"]["trial"]["array"].startswith("float16 3x96x128")


@pytest.mark.parametrize("form", [("uint8", "nhwc"), ("float16", "nchw"), ("bfloat16", "nchw")])
def test_the_reference_loader_shows_a_wrong_image(trial, place, tmp_path, form):
    for name, colour in (("red", (255, 0, 0)), ("blue", (0, 0, 255))):
        (tmp_path / name).mkdir()
        Image.new("RGB", (32, 32), (0, 255, 0)).save(tmp_path / name / "a.png")
        Image.new("RGB", (32, 32), colour).save(tmp_path / name / "b.png")
    load = [LOADERLAB, "load", "--dtype", form[0], "--layout", form[1]]
    control = [f"--same-as={word}" for word in (*load, tmp_path / "blue")]
    image = trial("--check", *control, "--", *load, tmp_path / "red")[0]["wrong_image"]
    assert image["id"] == "b.png"
    assert [pixels_of(image[side])[9, 9].argmax() for side in ("trial", "control")] == [0, 2]


def test_a_wrong_label_is_not_blamed_on_the_image(trial, show):
    record = on_cut_photo(trial, "mislabels")
    shown = show([record], "#trial-1").one("#view-image").text
    assert "bit for bit" in shown
    assert re.findall(r"field 1 = (\d)", shown) == ["0", "1"]


@pytest.mark.parametrize(("damage", "count"), [([], 0), (["--damage", CUT], 1)])
def test_only_a_sample_that_the_control_lacks_costs_a_thumbnail(trial, damage, count):
    job = f'{sys.executable} {JOB}; echo thumbnails: $(grep -c thumbnail "$LOADERLAB_LEDGER")'
    record = trial("--check", "--data", "photos", *damage, "--", "sh", "-c", job)[0]
    assert record["output_tail"] == f"thumbnails: {count}\n"


def test_no_further_run_touches_what_is_writable(trial, tmp_path):
    job = f"echo >>{tmp_path}/runs; {sys.executable} {JOB}"
    control = ["--same-as=sh", "--same-as=-c", f"--same-as={job}"]
    words = ["--backend=none", "--writable", tmp_path, *control, "--", "sh", "-c", f"{job} floats"]
    image = trial("--check", *words)[0]["wrong_image"]
    assert "control" not in image
    assert "--writable" in image["no_control"]
    runs = (tmp_path / "runs").read_text()
    trial("--check", "--images=off", *words)
    assert (tmp_path / "runs").read_text() == 2 * runs


def test_what_is_no_image_gets_none(trial):
    record = on_cut_photo(trial, "text")
    assert (record["samples"]["wrong"], "wrong_image" in record) == (1, False)


@pytest.mark.parametrize(
    ("options", "variables", "is_shown"),
    [
        (["--images=off"], {}, False),
        ([], {"CI": "true"}, False),
        (["--images=on"], {"CI": "1"}, True),
    ],
)
def test_images_are_kept_out_when_asked_and_in_ci(trial, wrong, options, variables, is_shown):
    record = on_cut_photo(trial, options=options, **variables)
    assert ("wrong_image" in record) == is_shown
    for member in ("verdict", "summary", "findings", "samples"):
        assert record[member] == wrong[member]


def test_only_the_page_and_json_hold_an_image_and_report_can_drop_it(wrong, report, tmp_path):
    png = wrong["wrong_image"]["trial"]["png"][100:140]
    made_up.save(tmp_path / "in", [wrong])
    for name, options, holders in (
        ("a", [], ["all.json", "report.html"]),
        ("b", ["--no-images"], []),
    ):
        out = tmp_path / name
        out.mkdir()
        done = report(tmp_path / "in", *options, "--out", out, "--json", out / "all.json", status=1)
        gate = [LOADERLAB, "gate", "--baseline", out / "baseline", tmp_path / "in", "--update"]
        subprocess.run(gate, check=True, capture_output=True)
        assert sorted(file.name for file in out.iterdir() if png in file.read_text()) == holders
        assert png not in done.stdout


def test_the_page_draws_the_images_and_says_whose_they_are(wrong, show, browser):
    page = show([wrong], "#trial-1/image")
    widths = "return [...document.querySelectorAll('#view-image img')].map(e => e.naturalWidth)"
    assert browser.execute_script(widths) == [64] * 4
    assert page.texts("#view-image figcaption b")[:2] == [
        "✗ The trial delivered",
        "The control delivered",
    ]
    assert "--no-images" in page.texts("#images-notice")[0]


def test_hostile_text_in_a_view_stays_text(wrong, show, browser, hostile):
    side = dict.fromkeys(["png", "array", "values"], hostile)
    image = wrong["wrong_image"] | {"id": hostile, "trial": side, "control": side}
    ranks = [{"name": hostile, "samples": 1, "batches": 1, "ended": hostile}] * 2
    page = show([wrong | {"wrong_image": image, "ranks": ranks}], "#trial-1")
    assert page.texts("img, .problem") == []
    assert page.texts("#view-ranks tr:last-child td") == [hostile] * 2
    assert "ran" not in browser.title.split()


# Rank $1 delivers the IDs that follow, one in each batch.
RANK = r"""
rank=$1; shift
tell() { printf "$1\tdata@$rank$2\n" >>"$LOADERLAB_LEDGER"; }
tell begin "\t$$"
for id; do [ "$id" = fail ] && exit 3; tell sample "\t$id\tx$id"; tell batch; done
tell epoch
"""


def test_ranks_stand_side_by_side(trial, show):
    ranks = 'sh -c "$0" - 10 a b c d; sh -c "$0" - 2 c d e; sh -c "$0" - 0 a f; true'
    record, printed = trial("--unique", "--", "sh", "-c", ranks, RANK)
    assert "rank 2    3 samples in 3 batches, 2 of them on another rank too" in printed
    page = show([record], "#trial-1/ranks")
    assert page.texts("#view-ranks thead th")[1:] == ["rank 0", "rank 2", "rank 10"]
    assert page.texts("#view-ranks tbody tr:first-child td") == ["2", "3", "4"]
    assert [rank["shared"] for rank in record["ranks"]] == [1, 2, 3]
    assert page.texts("#view-ranks .amiss:last-child small") == ["1 with rank 0", "2 with rank 2"]


def test_each_rank_tells_how_it_ended_and_sound_ones_share_nothing(trial, place):
    load = f"{LOADERLAB} load photos --batch 2 --world-size 2 --rank"
    kill = "batch:signal=KILL:who=main:rank=1:when=2"
    record = trial("--check", "--fault", kill, "--", "sh", "-c", f"{load} 0; {load} 1")[0]
    told = [(r["samples"], r["control_samples"], r["shared"], r["ended"]) for r in record["ranks"]]
    assert told[1] == (4, 6, 0, "died of SIGKILL, which the trial sent")
    assert told[0][:3] == (6, 6, 0)
    assert record["ranks"][0]["ended_at_s"] < record["ranks"][1]["ended_at_s"]


def restarted(trial, place, *habits):
    """Killed after batch 8 of 24, with a checkpoint after batch 6."""
    shutil.copy(ROOT / "lab/tests/resuming_job.py", place)
    kill = ["--restart", "--fault", "batch:signal=KILL:who=all:when=8"]
    return trial(*kill, "--", sys.executable, "-S", "resuming_job.py", *habits)


@pytest.mark.parametrize(
    ("habit", "mark", "titles"),
    [
        ("one-late", "lost", ["batch 7: 4 samples lost"]),
        ("one-early", "repeated", ["batch 7: 4 samples repeated"]),
    ],
)
def test_a_restart_marks_what_was_lost_or_repeated(trial, place, show, habit, mark, titles):
    page = show([restarted(trial, place, habit)[0]], "#trial-1/restart")
    assert page.texts("#view-restart .runs :is(.lost, .repeated)") == titles
    assert page.texts(f"#view-restart .runs .{mark}") == titles
    assert page.texts("#view-restart .runs .undone") == ["batches 7 to 8"]
    # A batch that it left out was not replayed.
    assert page.texts("#view-restart .runs .replay") == [f"batches {7 + (mark == 'lost')} to 8"]
    assert page.texts("#view-restart .kill") == ["✗ died of SIGKILL after batch 8"]


def test_a_sound_restart_has_no_mark(trial, place):
    record, printed = restarted(trial, place, "passes-over")
    assert record["resume"]["runs"] == [{"batches": 8}, {"batches": 18, "passed_over": 6}]
    assert "lost_from" not in record["resume"]
    assert "batches 7 to 24, from checkpoint-0.json; those up to 8 are a lawful replay" in printed


def test_memory_is_drawn_against_its_limit_and_the_controls(trial, show):
    load = [LOADERLAB, "load", "photos", "--batch", "2", "--workers", "1", "--transport", "posix"]
    fill = ["--shm", "16m", "--fault", "batch:fill-shm:when=2", "--expect", "hang"]
    record = trial("--check", *fill, "--", *load)[0]
    control = record["timeline"]["control"]
    assert max(size for _, size in control["shm"]) == record["shm_peak_bytes"] > 0
    assert control["memory"]
    page = show([record | {"limits": {"shm": "16m", "memory": "64g"}}], "#trial-1/timeline")
    assert page.texts("#timeline .limit-name") == ["limit 16 MiB", "limit 64 GiB, far above"]
    assert [len(page.texts(f"#timeline .{kind}")) for kind in ("limit", "control")] == [1, 2]
    assert "fill-shm took is not drawn" in page.one("#view-timeline").text


def test_the_largest_workers_memory_is_kept_where_growth_is_looked_for(trial, show):
    load = [LOADERLAB, "load", "photos", "--batch", "1", "--workers", "1", "--epochs", "4"]
    record = trial("--inspect", "growth", "--expect", "hang", "--", *load)[0]
    assert len(record["timeline"]["worker_memory"]) >= 2
    page = show([record | {"verdict": "fail"}], "#trial-1")
    assert page.texts("#timeline .lane-name")[-1] == "private memory of its largest worker"


def test_the_schema_describes_every_member():
    def described(node):
        for name, member in node.get("properties", {}).items():
            assert member["description"]
            yield name
            yield from described(member.get("items", member))

    members = re.findall(r"ROW\(record\w*, (\w+),", (ROOT / "reports/record_json.c").read_text())
    assert set(members) | {"schema", "memory"} == {
        *described(SCHEMA),
        *described(SCHEMA["$defs"]["thumbnail"]),
    }
