"""Makes a script of one finding: the user's file, and the very code that found it."""

from __future__ import annotations

import ast
import os
import re
import sys
import tempfile
import textwrap
import tokenize
from collections.abc import Callable

from .case import Case, describe_cut, parse_case, spell_case
from .finding import DEFECTS, Finding, Stopped, Unusable
from .processes import Processes
from .subject import Subject
from .worker import serve

HERE = os.path.dirname(os.path.abspath(__file__))
# Each uses only those before it.
MODULES = (
    "../digest finding case samples pipeline worker processes subject resume shares epochs "
    "leftovers export"
)

SCRIPT = """\
#!/usr/bin/env python3
#
{heading}
#
{outline}# Run it with the libraries in question. The status is 1 if the defect shows,
# 0 if it does not, and 2 if it cannot be tried. Give FILE.py:FUNCTION to try another pipeline.

from __future__ import annotations

PIPELINE = {source}
FILE, FUNCTION, CASE = {file!r}, {function!r}, {case!r}

# What follows drives the pipeline, in a fresh process for each run. Start at {probe}.

{imports}


{definitions}


if __name__ == "__main__":
    sys.exit(show({probe}, PIPELINE, FILE, FUNCTION, CASE, {settings}))
"""


def show(
    probe: Callable[[Subject, Case], Finding],
    source: str | None,
    file: str,
    function: str,
    case: str,
    samples: int,
    stall: float,
    seconds: float,
    is_cold: bool,
    is_endless: bool,
) -> int:
    if sys.argv[1:2] == ["--serve"]:
        serve(int(sys.argv[2]))
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1:]:
            file, _, function = sys.argv[1].rpartition(":")
        elif source is not None:
            file = os.path.join(folder, file)
            with open(file, "w", encoding="utf-8") as written:
                written.write(source)
        processes = Processes(os.path.abspath(file), function, stall, is_cold)
        subject, wanted = Subject(processes, samples, is_endless), parse_case(case)
        try:
            subject.survey(seconds)
            if wanted.cuts and not subject.keeper:
                raise Unusable("it keeps no state")
            found = (wanted.ranks > 1 and subject.lacks_ranks()) or probe(subject, wanted)
        except Stopped as stopped:
            found = stopped.finding
        except Unusable as error:
            found = Finding("obstacle", str(error))
        finally:
            processes.close()
    print(found.output, end="", file=sys.stderr)
    if found.kind == "sound":
        print("no defect")
        return 0
    print(f"{'DEFECT' if found.kind in DEFECTS else 'cannot tell'}: {found.text}")
    return 1 if found.kind in DEFECTS else 2


def names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def gather(roots: set[str]) -> tuple[str, str]:
    """The imports and the definitions that those names need."""
    imports: dict[str, str] = {}
    definitions: dict[str, tuple[str, set[str]]] = {}
    for module in MODULES.split():
        with open(os.path.join(HERE, f"{module}.py"), encoding="utf-8") as file:
            text = file.read()
        lines = text.splitlines()
        for node in ast.parse(text).body:
            if isinstance(node, ast.Import):
                imports.update({each.name: f"import {each.name}" for each in node.names})
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imports.update({e.name: f"from {node.module} import {e.name}" for e in node.names})
            elif isinstance(node, (ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign)):
                first = min(e.lineno for e in [node, *getattr(node, "decorator_list", [])]) - 1
                while lines[first - 1].startswith("#"):
                    first -= 1
                name = getattr(node, "name", "") or re.split(r"\W", lines[node.lineno - 1])[0]
                definitions[name] = "\n".join(lines[first : node.end_lineno]), names_in(node)
    needed, pending = set(), set(roots)
    while pending:
        needed |= pending
        pending = {n for name in pending for n in definitions.get(name, ("", set()))[1]} - needed
    used = [line for name, line in imports.items() if name.partition(".")[0] in needed]
    return (
        "\n".join(sorted(used, key=lambda line: (line.startswith("from"), line))),
        "\n\n\n".join(text for name, (text, _) in definitions.items() if name in needed),
    )


def stands_alone(path: str, source: str) -> bool:
    """Whether the file works when it is moved: it looks for nothing beside itself."""
    tree, folder = ast.parse(source), os.path.dirname(path)
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.level:
            return False
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            for name in [getattr(node, "module", "") or each.name for each in node.names]:
                beside = os.path.join(folder, name.partition(".")[0])
                if os.path.exists(f"{beside}.py") or os.path.exists(f"{beside}/__init__.py"):
                    return False
    return "__file__" not in names_in(tree)


def outline(subject: Subject, case: Case) -> list[str]:
    """The steps of a resume, for a reader who wants to take them by hand."""
    if not case.cuts:
        return []
    values = {**subject.arguments(case), "rank": "RANK" if case.ranks > 1 else 0}
    arguments = ", ".join(f"{name}={values[name]}" for name in subject.parameters)
    call = f"{subject.processes.function}({arguments})"
    holder = "the iterator" if subject.keeper == "iterator" else "it"
    saves = [f"pickle the state {describe_cut(cut, subject.unit)}" for cut in case.cuts]
    steps = [f"{call}: {saves[0]}, and read on."]
    steps += [
        f"{call} in a new process: load that state into {holder}, and {then}."
        for then in [*saves[1:], "read the rest"]
    ]
    notes = ["What comes after the first save should be the same either way."]
    if subject.traits.has_set_epoch:
        when = "before" if case.epoch_first or subject.keeper == "iterator" else "after"
        notes += [f"Each epoch begins with set_epoch, which comes {when} a load."]
    if case.ranks > 1:
        notes += [f"Each of {case.ranks} ranks does this, with a state of its own."]
    return ["In short:", *(f"  {n}. {step}" for n, step in enumerate(steps, 1)), *notes, ""]


def make_script(probe: str, subject: Subject, case: Case, summary: str, seconds: float) -> str:
    processes = subject.processes
    with tokenize.open(processes.path) as file:
        source = file.read()
    is_inside = stands_alone(processes.path, source)
    quotes = next((q for q in ('"""', "'''") if q not in source), None)
    literal = f"r{quotes}{source.rstrip()}\n{quotes}" if quotes else repr(source)
    imports, definitions = gather({"show", probe})
    printable = "".join(c if c.isprintable() else " " for c in summary)
    return SCRIPT.format(
        heading=textwrap.fill(
            f"Defect: {printable}", 100, initial_indent="# ", subsequent_indent="# "
        ),
        outline="".join(f"# {line}".rstrip() + "\n" for line in outline(subject, case)),
        source=literal if is_inside else "None  # it needs the files beside it",
        file=os.path.basename(processes.path) if is_inside else processes.path,
        function=processes.function,
        case=spell_case(case),
        probe=probe,
        imports=imports,
        definitions=definitions,
        settings=f"samples={subject.samples_given}, stall={processes.stall}, seconds={seconds}, "
        f"is_cold={processes.is_cold}, is_endless={subject.is_declared_endless}",
    )
