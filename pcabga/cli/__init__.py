"""The command line. Analyses are reached through the lazy names of ``pcabga``, so a command imports only its own."""


def main() -> None:
    import gc
    import signal
    import sys

    # Imports make many objects and no garbage: looking for some would cost a tenth of a small run.
    gc.set_threshold(200_000)
    from pcabga.cli.app import app

    # Unwinding, as on Ctrl-C, is what removes a half-written file.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="pcabga")
    finally:
        gc.freeze()  # nor is there any to find on the way out
