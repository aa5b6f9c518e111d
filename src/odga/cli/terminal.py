"""Writing to the terminal, where users' text must stay text."""

from __future__ import annotations

import sys
import unicodedata
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

# Controls; format characters, which can reverse the text; and the surrogates that stand for a file name's bad bytes.
_ACTIVE_CATEGORIES = ("Cc", "Cf", "Cs")
_JOINERS = "\u200c\u200d"  # format characters that Persian and Indian scripts need


def inert(text: str) -> str:
    """The text on one line, with every character that a terminal would act on replaced by its escape."""
    return text if text.isprintable() else "".join(map(_visible, text))


def _visible(character: str) -> str:
    if character.isspace():
        return " "
    is_active = unicodedata.category(character) in _ACTIVE_CATEGORIES and character not in _JOINERS
    return ascii(character)[1:-1] if is_active else character


def console(stderr: bool = False) -> Console:
    """A console that takes no string for markup. Users' text must still go through `inert`."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def show(*parts: RenderableType, stderr: bool = False) -> None:
    """Print each part on lines of its own, without the blanks that pad them, in any encoding."""
    screen, stream = console(stderr), sys.stderr if stderr else sys.stdout
    with screen.capture() as capture:
        for part in parts:
            # A program that reads the pipe wants each sentence on one line.
            screen.print(part, soft_wrap=isinstance(part, str) and not screen.is_terminal)
    text = "".join(f"{line.rstrip()}\n" for line in capture.get().splitlines())
    stream.write(text.encode(screen.encoding, "replace").decode(screen.encoding))
    stream.flush()
