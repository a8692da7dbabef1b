"""Reads what the manual's pages show: commands, their output, named files, links and headings."""

import re
import shlex
from dataclasses import dataclass, field

from markdown_it import MarkdownIt

from base.tests.places import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# An indented block may hold anything, so its commands are known by their first word.
COMMAND = re.compile(r"\(?(loaderlab|ci/\S+|bench/\S+|\./\S+|cc|cat|gh|docker|tar|python)( |$)")


@dataclass
class Step:
    line: str
    output: list[str] = field(default_factory=list)


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def inlines(page, kind):
    return [each for token in tokens(page) for each in token.children or [] if each.type == kind]


def steps_of(token):
    language = token.info.partition(" ")[0]
    found = []
    for line in re.sub(r"\s*\\\n\s*", " ", token.content).splitlines():
        if language == "console" and line.startswith("$ "):
            found.append(Step(line[2:]))
        elif language == "console":
            found[-1].output.append(line)
        elif (language == "sh" and line) or (not language and COMMAND.match(line)):
            found.append(Step(line))
    return found


def steps(page):
    """The commands of its code blocks, and of table cells that hold nothing else, in order."""
    found, all_tokens = [], tokens(page)
    for before, token in zip([None, *all_tokens], all_tokens):
        if token.type in ("fence", "code_block"):
            found += steps_of(token)
        elif before and before.type == "td_open":
            found += map(Step, re.findall(r"^`(loaderlab [^`]*)`$", token.content))
    return found


def files(page):
    """The blocks that have a file's name after their language."""
    named = ((token.info.split(), token.content) for token in tokens(page) if token.type == "fence")
    return {info[1]: content for info, content in named if len(info) == 2}


def calls(line):
    """The words of each `loaderlab` in a shell line, up to its `--`."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    commands = [[]]
    for word in lexer:
        if word == "--" or re.fullmatch(r"[|&;()<>]+", word):
            commands.append([])
        else:
            commands[-1].append(word)
    return [words[1:] for words in commands if words[:1] == ["loaderlab"]]


def links(page):
    return [token.attrs["href"] for token in inlines(page, "link_open")] + [
        token.attrs["src"] for token in inlines(page, "image")
    ]


def anchors(page):
    """As GitHub makes them from the headings."""
    all_tokens = tokens(page)
    titles = [b.content for a, b in zip(all_tokens, all_tokens[1:]) if a.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
