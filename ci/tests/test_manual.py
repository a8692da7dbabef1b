"""Runs the commands that the manual shows, from its Markdown, and follows its links."""

import functools
import os
import re
import subprocess
import sys

import markdown_pages as pages
import pytest

from base.tests.places import BUILD, LOADERLAB, ROOT

# Lines that are not run here, and why. Their options are still checked.
NOT_RUN = {
    r"^(ci|bench)/|gpu-check": "the project's own scripts, which hold these tests or take minutes",
    r"^docker ": "needs a registry; ci/check-image builds and runs the image",
    r"torchrun|--python |--(subject|with) \S*torch|torch_loader|torch.txt": "needs PyTorch",
    r"--simulate-cuda": "needs PyTorch, as in python/tests",
    r"^loaderlab load .*--device cuda|--cuda real": "needs a GPU; ci/gpu-check runs it",
    r"--trace-cuda": "needs a program that uses CUDA, as in lab/tests/trace.bats",
}
# Their commands install things, run the tests or need every framework; ci/packages, .ci/run and
# ci/findings are what run those.
PAGES_NOT_RUN = {"install.md", "testing.md", "findings.md"}
# What it shows is PyTorch's need, and this train.py has another.
OUTPUT_NOT_COMPARED = r"^loaderlab fit "

# These options follow the page's own, so that a command of minutes takes a second.
SHORTEN = r"""
loaderlab() {
  local words=("$@") more=() end=0
  case $1 in
  suite)
    [[ $* =~ --(scenarios|filter) ]] || more=(--filter 'nothing goes wrong')
    [[ $* =~ --shm ]] || more+=(--shm 64m)
    ;;
  sweep)
    more=(--points open --only 'path=*000000.jpg')
    [[ ! $* =~ --random ]] || more+=(--random 1)
    ;;
  gate) [[ $* =~ --baseline ]] || more=(--min-effect 100% --ignore time,throughput,cpu,memory) ;;
  fit) more=(--repeat 1 --no-pause) ;;
  bench) more=(--samples 16 --batch 2 --size 32 --warm-up 1 --rounds 1) ;;
  data) [[ $2 != make || $* =~ jsonl|parquet|arrow|tfrecord ]] || more=(--size 64x48) ;;
  esac
  while ((end < $#)) && [[ ${words[end]} != -- ]]; do ((++end)); done
  command loaderlab "${words[@]:0:end}" "${more[@]}" "${words[@]:end}"
}
"""

MY_LOADER = '#!/bin/sh\nexec loaderlab load --batch 4 --size 16 --workers 2 "$@"\n'
TRAIN = "import os\nos.execv('my-loader', ['my-loader', 'photos'])\n"
REPORT = """Training in Docker stops after a few batches:
ERROR: Unexpected bus error encountered in worker.
This might be caused by insufficient shared memory (shm).
RuntimeError: DataLoader worker (pid 212) is killed by signal: Bus error.
"""
# What the pages take a reader to have.
READERS_FILES = {
    **dict.fromkeys(["my-loader", "old/my-loader", "new/my-loader"], MY_LOADER),
    **dict.fromkeys(["train.py", "old.py", "new.py"], TRAIN),
    "data.py": "def make_loader(rank, world_size):\n    return range(rank, 24, world_size)\n",
    "report.txt": REPORT,
    "Makefile": "all:\n",
    "bin/gh": "#!/bin/sh\nexec cat report.txt\n",
    "bin/python": f'#!/bin/sh\nexec {sys.executable} -B "$@"\n',
}
# And what is made first for a page whose commands hold that word.
MADE_BEFORE = {
    "photos": "loaderlab data make photos --count 48 --size 64x48",
    "doctor.txt": "loaderlab doctor >doctor.txt",
    "--old-rev": "git init -qb main && git add my-loader Makefile && "
    "git -c user.name=test -c user.email=test@example.invalid commit -qm first",
    "shard-1": "for i in 1 2 3; do loaderlab suite --shm 1m,64m,1g --filter 'nothing goes wrong' "
    "--shard $i/3 --out downloads/shard-$i; done && ln -s downloads/* .",
    "examples/load.c": f"ln -s '{ROOT}/examples' '{ROOT}/loader' . && ln -s '{BUILD}' build",
}


def name(page):
    return page.name


def is_run(step):
    return not any(re.search(pattern, step.line) for pattern in NOT_RUN)


def shell(line, directory):
    environment = {
        **os.environ,
        "PATH": f"{directory}/bin:{BUILD}/bin:{os.environ['PATH']}",
        "PYTHONPATH": str(BUILD / "python"),
        "LOADERLAB_ENVS": str(directory / "no-frameworks"),
    }
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", line],
        cwd=directory,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )


def output_pattern(shown):
    """Numbers may differ, and "..." stands for anything."""
    text = re.sub(r"^ *\.\.\.\n", "...", "\n".join(shown) + "\n", flags=re.M)
    parts = (re.sub(r"\d+(\\\.\d+)?", r"[\\d.]+", re.escape(part)) for part in text.split("..."))
    return re.compile(".*".join(parts), re.S)


@pytest.mark.parametrize(
    "page",
    [p for p in pages.PAGES if p.name not in PAGES_NOT_RUN and any(map(is_run, pages.steps(p)))],
    ids=name,
)
def test_its_commands_work_in_order(page, tmp_path):
    for path, text in {**READERS_FILES, **pages.files(page)}.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
        (tmp_path / path).chmod(0o755)
    steps = list(filter(is_run, pages.steps(page)))
    lines = "\n".join(step.line for step in steps)
    for word, line in MADE_BEFORE.items():
        if f"data make {word}" not in lines and (word in lines or word == "photos"):
            made = shell(line, tmp_path)
            assert made.returncode == 0, made.stdout
    for step in steps:
        done = shell(SHORTEN + step.line, tmp_path)
        told = f"$ {step.line}\n{done.stdout}"
        assert done.returncode == 0, told
        if step.output and not re.search(OUTPUT_NOT_COMPARED, step.line):
            assert output_pattern(step.output).fullmatch(done.stdout), told


@functools.cache
def help_of(*words):
    done = subprocess.run([LOADERLAB, *words, "--help"], capture_output=True, text=True)
    assert done.returncode == 0, f"loaderlab {' '.join(words)}: {done.stderr}"
    return done.stdout


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def commands(*words):
    listed = re.search(r"^Commands:\n(.*?)\n\n", help_of(*words), re.M | re.S)
    below = re.findall(r"^  (\w+)", listed[1], re.M) if listed else []
    return [words, *(each for word in below for each in commands(*words, word))]


def check_call(words):
    """Before --help, the command parses each option and its value, and runs nothing."""
    python = [i + 1 for i, word in enumerate(words) if word == "--python"]
    help_of(*(sys.executable if i in python else word for i, word in enumerate(words)))


@pytest.mark.parametrize("page", pages.PAGES, ids=name)
def test_what_it_names_exists(page):
    for step in pages.steps(page):
        for words in pages.calls(step.line):
            check_call(words)
    spans = [token.content for token in pages.inlines(page, "code_inline")]
    for text in spans + [step.line for step in pages.steps(page)]:
        words = text.split(" -- ")[0].split(" # ")[0].split()
        if re.fullmatch(r"(ci|bench)/[a-z.-]+", words[0]):
            script = ROOT / words[0]
            assert script.exists(), text
            if script.is_file() and "OPTION OF" not in script.read_text():
                assert options_in(" ".join(words)) <= options_in(script.read_text()), text
    for text in spans:
        words = tuple(text.removeprefix("loaderlab ").split(" -- ")[0].split())
        command = max((each for each in commands() if words[: len(each)] == each), key=len)
        if command:
            assert options_in(" ".join(words)) <= options_in(help_of(*command)) | {"--help"}, text
        else:
            assert not re.match(r"loaderlab (?!baseline \d)[a-z]", text), text


def test_the_examples_in_help_parse():
    examples = [
        words
        for command in commands()
        for line in help_of(*command).partition("\nExamples:\n")[2].split("\n\n")[0].splitlines()
        for words in pages.calls(line)
    ]
    assert len(examples) > len(commands())
    for words in examples:
        check_call(words)


def test_each_excuse_is_still_needed():
    lines = [step.line for page in pages.PAGES for step in pages.steps(page)]
    for pattern in [*NOT_RUN, OUTPUT_NOT_COMPARED, *MADE_BEFORE]:
        assert any(re.search(pattern, line) for line in lines), pattern


def test_links_lead_somewhere():
    for page in [*pages.PAGES, *ROOT.glob("reproducers/*/README.md")]:
        for link in pages.links(page):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if "://" not in link:
                assert target.exists(), f"{page}: {link}"
                assert not anchor or anchor in pages.anchors(target), f"{page}: {link}"


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in pages.links(ROOT / "README.md")}
    assert set(pages.PAGES) - linked == {ROOT / "README.md"}
