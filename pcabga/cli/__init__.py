"""The command line. Each command imports its analysis when it runs, so that no command pays for the others."""


def main() -> None:
    import errno
    import gc
    import os
    import signal
    import sys

    # Imports make many objects and no garbage: looking for some would cost a tenth of a small run.
    gc.set_threshold(200_000)
    from pcabga.cli.app import app
    from pcabga.cli.command import BAD_INPUT

    # Unwinding, as on Ctrl-C, is what removes a half-written file.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="pcabga")
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again on its way out
        print(
            f"Error: Cannot write the output: {error.strerror}. Free some space, or send it elsewhere.", file=sys.stderr
        )
        sys.exit(BAD_INPUT)
    finally:
        gc.freeze()  # nor is there any to find on the way out
