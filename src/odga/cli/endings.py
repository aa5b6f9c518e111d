"""How a run ends when it cannot finish: one line, no traceback, and an exit code."""

import os
import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import click

from odga.cli.terminal import inert
from odga.errors import InputError

BAD_INPUT = 2
_SIGNALLED = 128  # A shell adds the signal's number to this.
INTERRUPTED, CLOSED_PIPE = 130, 141
_ADDRESS = re.compile(r"""[^\s'"(]*(?:://|:\S*@|\bpassword=)\S+""")
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def clean_endings() -> Iterator[None]:
    # A stream that the shell has closed is None.
    streams = sys.stdin, sys.stdout, sys.stderr
    sys.stdin, sys.stdout, sys.stderr = (stream or Path(os.devnull).open("r+") for stream in streams)  # noqa: SIM115
    try:
        with _unwinding_on_signals():
            yield
            sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        _end(0)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "odga"
        _end(BAD_INPUT, f"{error.format_message().rstrip()} See `{command} --help`.")
    except (InputError, click.ClickException) as error:
        _end(BAD_INPUT, str(error))
    except MemoryError:
        _end(BAD_INPUT, "Out of memory. Leave columns out with --ignore, or save the input as CSV or Parquet.")
    except KeyboardInterrupt:
        _end(INTERRUPTED, "Interrupted.")
    except BrokenPipeError:
        _end(CLOSED_PIPE)
    except OSError as error:
        _end(BAD_INPUT, f"Cannot use {error.filename or 'the output'}: {error.strerror or error}.")
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # Each library written in Rust has its own class of that name.
            raise
        _end(BAD_INPUT, "The input may be damaged, since a library gave up on it.")


def _end(code: int, message: str = "") -> NoReturn:
    if message:
        with suppress(OSError):
            click.echo(f"odga: {inert(_without_passwords(message))}", err=True)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try again on its way out, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(code)


def _without_passwords(message: str) -> str:
    """A database's address may have been typed in any argument's place."""
    if not _ADDRESS.search(message):
        return message
    from odga.read import shown_name

    return _ADDRESS.sub(lambda address: shown_name(address[0]), message)


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Let Ctrl-C, `kill` and a closed terminal run the clean-up that removes half-written files."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[BaseException] = []

    def stop(number: int, _frame: object) -> NoReturn:
        received.append(KeyboardInterrupt() if number == signal.SIGINT else SystemExit(_SIGNALLED + number))
        raise received[-1]

    heard = [number for number in _STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, stop) for number in heard}
    try:
        yield
    except BaseException:
        # A library that is stopped inside a call back into Python raises an error of its own instead.
        if received:
            raise received[0] from None
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
