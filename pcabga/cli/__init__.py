"""The command line. Analyses are reached through the lazy names of ``pcabga``, so a command imports only its own."""


def main() -> None:
    import signal
    import sys

    from pcabga.cli.app import app

    # Unwinding, as on Ctrl-C, is what removes a half-written file.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    app(prog_name="pcabga")
