"""The manual's examples run, and print what it says that they print."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
import typer
from matplotlib import pyplot

import pcabga
from pcabga.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PUBLIC_FOLDERS = ("golub", "diabetes", "genesets", "genepattern", "studies", "cells", "cohorts")


def squeezed(text):
    return " ".join(text.split())


@pytest.mark.parametrize("page", [name for name, path in PAGES.items() if BLOCK.search(path.read_text())])
def test_the_examples_of_a_page_run(page, cli, request):
    blocks, names = BLOCK.findall(PAGES[page].read_text()), {}
    for folder in PUBLIC_FOLDERS:
        if any(f"{folder}/" in code for _, code in blocks):
            Path(folder).symlink_to(request.getfixturevalue("shared_data") / folder)
    for language, code in blocks:
        if language == "python":
            exec(code, names)
            continue
        for example in code.replace("\\\n", "").split("$ pcabga ")[1:]:
            command, *expected = example.splitlines()
            result = cli(*shlex.split(command))
            assert result.exit_code == (2 if "Error:" in example else 0), result.stderr
            printed = squeezed(result.stdout + result.stderr)
            assert [line for line in expected if squeezed(line) not in printed] == []
    pyplot.close("all")


def test_the_docstrings_examples_run():
    public = [getattr(pcabga, name) for name in dir(pcabga)]
    finder, runner = doctest.DocTestFinder(), doctest.DocTestRunner()
    results = [runner.run(test) for item in public if callable(item) for test in finder.find(item, globs={})]
    assert sum(result.attempted for result in results) > 20
    assert sum(result.failed for result in results) == 0


def commands(group, path=()):
    for name, command in group.commands.items():
        yield from commands(command, (*path, name)) if hasattr(command, "commands") else [((*path, name), command)]


def test_every_command_and_option_has_help_and_is_in_the_reference(cli):
    reference = PAGES["command-line.md"].read_text()
    for path, command in commands(typer.main.get_command(app)):
        assert f"pcabga {' '.join(path)}" in reference
        assert cli(*path, "--help").exit_code == 0
        options = [max(parameter.opts, key=len) for parameter in command.params if parameter.opts[0].startswith("-")]
        assert [name for name in options if name not in reference and f"--no-{name[2:]}" not in reference] == []
        assert all(parameter.help for parameter in command.params)


def test_every_public_name_is_in_the_reference():
    reference = PAGES["python.md"].read_text()
    names = [*dir(pcabga), *(f"pl.{name}" for name in pcabga.pl.__all__)]
    names += [f"tl.{name}" for name in pcabga.tl.__all__]
    assert [name for name in names if f"`{name}" not in reference] == ["__version__"]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*PAGES.values(), ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"""(?:\]\(|src=")([^)#"]*)#?([^)"]*)""", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        assert not anchor or anchor in anchors(linked)
