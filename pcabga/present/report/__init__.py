"""One self-contained page, built from a result cube alone."""

from pcabga.results.atomic import FileKind

REPORT_FILE = FileKind("a pcabga report", (".html", ".htm"), b"<!doctype html>", (b"pcabga ", b'class="findings"'))
