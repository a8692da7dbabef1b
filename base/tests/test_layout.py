"""Includes and link lines run only as docs/architecture.md allows, and never in a circle."""

import re
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from places import BUILD, ROOT, missing

TABLE = (ROOT / "docs/architecture.md").read_text()
ROWS = dict(re.findall(r"^\| `(\w+)/` \|.*\|(.*)\|$", TABLE, re.MULTILINE))


def may_use(user, used):
    allowed = ROWS.get(user, "")
    return used in (user, "base") or f"`{used}/`" in allowed or allowed.strip() == "any"


def folder_of(path):
    return Path(path).resolve().relative_to(ROOT).parts[0]


def includes():
    """Each (file, header) of ours, relative to the root."""
    for folder in ROWS:
        for file in (ROOT / folder).rglob("*.[ch]*"):
            if file.suffix not in (".c", ".h", ".cu"):
                continue
            for name in re.findall(r'^#\s*include ["<](.*)[">]', file.read_text(), re.MULTILINE):
                for start in (ROOT, ROOT / "loader/include", file.parent):
                    if (start / name).is_file():
                        yield file.relative_to(ROOT), (start / name).resolve().relative_to(ROOT)


def test_includes():
    uses = {(file.parts[0], header.parts[0], str(file)) for file, header in includes()}
    assert ("lab", "faults") in {use[:2] for use in uses}
    assert sorted(use for use in uses if not may_use(*use[:2])) == []


def circle_in(edges):
    """The labels along one circle of `edges`, a dict from (user, used) to a label."""
    graph = TopologicalSorter()
    for user, used in edges:
        graph.add(used, user)
    try:
        graph.prepare()
    except CycleError as error:
        nodes = error.args[1]
        return [edges[edge] for edge in zip(nodes, nodes[1:])]
    return []


def circle_of_files(pairs):
    return circle_in({(file, header): f"{file} includes {header}" for file, header in pairs})


def circle_of_folders(pairs):
    """Two folders are compared where their paths part, each with all that lies below it. A folder's
    own files count as one more folder in it. Tests may use anything."""
    edges = {}
    for file, header in pairs:
        paths = [(*path.parent.parts, ".") for path in (file, header)]
        if paths[0] != paths[1] and "tests" not in file.parts:
            depth = next(i for i, (mine, its) in enumerate(zip(*paths), 1) if mine != its)
            edges[paths[0][:depth], paths[1][:depth]] = f"{file} includes {header}"
    return circle_in(edges)


def test_no_circle_of_files():
    assert circle_of_files(includes()) == []


def test_no_circle_of_folders():
    assert circle_of_folders(includes()) == []


def test_circles_are_found():
    def pairs(*lines):
        return [tuple(map(Path, line.split())) for line in lines]

    assert len(circle_of_files(pairs("a.h b.h", "b.h c.h", "c.h a.h"))) == 3
    assert circle_of_folders(pairs("a/1.c a/b/2.h", "a/b/3.c a/4.h"))
    assert circle_of_folders(pairs("a/b/x/1.c a/c/2.h", "a/c/y/3.c a/b/4.h"))
    assert not circle_of_folders(pairs("a/1.c a/b/2.h", "a/b/3.c a/c/4.h", "a/c/tests/5.c a/6.h"))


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
