"""Reports in headless Chromium."""

import csv
import io
import os
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

import pcabga
from tests.studies import study

HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "</script><script>alert(1)</script>",
    '=cmd|"x",1',
    "a\x07&amp;`b",
    "@SUM(1)",
]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs chromium on the PATH (or CHROMIUM)")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking", "--disable-component-update"]
        )


@pytest.fixture(scope="session")
def report_of(tmp_path_factory):
    """Each result's page is written once. The result is kept, so that no other can take its id."""
    written = {}

    def report_of(result):
        if id(result) not in written:
            pcabga.write_report(result, path := tmp_path_factory.mktemp("report") / "report.html")
            written[id(result)] = path, result
        return written[id(result)][0]

    return report_of


@pytest.fixture
def open_report(browser, report_of):
    """Open a result's report. Afterwards, nothing may have gone wrong and nothing may have been fetched."""
    page, events = browser.new_page(), []
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(event))
    page.on(
        "request",
        lambda request: (
            request.url.startswith(("data:", "blob:")) or request.is_navigation_request() or events.append(request)
        ),
    )

    def open_report(result, width=1280):
        page.set_viewport_size({"width": width, "height": 720})
        page.goto(report_of(result).as_uri())
        page.wait_for_selector("body:not([aria-busy])")
        return page

    yield open_report
    page.close()
    assert events == []


@pytest.fixture(scope="session")
def hostile():
    data = study((6, 5, 7, 4), effect=2, age=np.linspace(20.5, 70.5, 22), **{HOSTILE[0]: np.resize(HOSTILE, 22)})
    data = data.assign_coords(
        sample=[*HOSTILE, *data["sample"].values[5:]],
        gene=[*HOSTILE, *data.gene.values[5:]],
        group=("sample", np.repeat(HOSTILE[:4], (6, 5, 7, 4))),
    )
    data[:6, :5] *= 9
    return data, pcabga.bga(data, "group", values="as-is", n_permutations=99)


def downloaded(holder, kind):
    with holder.page.expect_download() as started:
        holder.locator(f"button[name={kind}]").click()
    assert started.value.suggested_filename.endswith(f".{kind}")
    text = started.value.path().read_bytes().decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline=""))) if kind == "csv" else ElementTree.fromstring(text)


def centres(holder):
    return np.array(
        holder.locator(".point").evaluate_all("all => all.map(c => [c.cx.baseVal.value, c.cy.baseVal.value])")
    )


def column(table, title):
    """The texts under a heading."""
    at = table.locator("th").all_text_contents().index(title)
    return table.locator(f"tbody td:nth-child({at + 1})").all_text_contents()


def data_table(page, title):
    return page.locator(".data-table", has=page.get_by_role("heading", name=title, exact=True))


def found_gene(page, name):
    """Search at the top, by keyboard, and return the gene's card."""
    page.get_by_label("Find a gene").fill(name)
    page.keyboard.press("Enter")
    return page.locator("#gene")
