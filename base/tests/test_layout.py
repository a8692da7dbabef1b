"""Includes and link lines run only as the table in docs/architecture.md allows."""

import re
from pathlib import Path

from places import BUILD, ROOT, missing

TABLE = (ROOT / "docs/architecture.md").read_text()
ROWS = dict(re.findall(r"^\| `(\w+)/` \|.*\|(.*)\|$", TABLE, re.MULTILINE))


def may_use(user, used):
    allowed = ROWS.get(user, "")
    return used in (user, "base") or f"`{used}/`" in allowed or allowed.strip() == "any"


def folder_of(path):
    return Path(path).resolve().relative_to(ROOT).parts[0]


def test_includes():
    uses = set()
    for folder in ROWS:
        for file in (ROOT / folder).rglob("*.[ch]*"):
            if file.suffix not in (".c", ".h", ".cu"):
                continue
            for name in re.findall(r'^#\s*include ["<](.*)[">]', file.read_text(), re.MULTILINE):
                for start in (ROOT, ROOT / "loader/include", file.parent):
                    if (start / name).is_file():
                        uses.add((folder, folder_of(start / name), str(file)))
    assert ("lab", "faults") in {use[:2] for use in uses}
    assert sorted(use for use in uses if not may_use(*use[:2])) == []


def build_steps():
    """Each output's inputs, less those that only have to be built first."""
    if not (BUILD / "build.ninja").exists():
        missing("needs a build by Ninja")
    text = (BUILD / "build.ninja").read_text().replace("$ ", "\0")
    return {
        output: [name.replace("\0", " ") for name in inputs.partition("||")[0].split()]
        for output, inputs in re.findall(r"^build (\S+): C_\S+ (.*)", text, re.MULTILINE)
    }


def test_link_lines():
    steps = build_steps()

    def sources(name):
        if name in steps:
            return {source for each in steps[name] for source in sources(each)}
        path = Path(name).resolve()
        ours = ROOT in path.parents and BUILD.resolve() not in path.parents
        return {folder_of(path)} if ours and path.suffix == ".c" else set()

    uses = set()
    for output, inputs in steps.items():
        # A target's own objects come last, in the build folder of the CMakeLists.txt that made it.
        for maker in [name.split("/")[0] for name in inputs if name.endswith(".o")][-1:]:
            uses |= {(maker, used, output) for used in sources(output) if maker != "CMakeFiles"}
    assert {("cli", "loader"), ("lab", "aid")} <= {use[:2] for use in uses}
    assert {use[0] for use in uses} <= set(ROWS)
    assert sorted(use for use in uses if not may_use(*use[:2])) == []
