"""A cell beside its suggestion: what differs is marked, and long stretches that do not are folded away."""

from difflib import SequenceMatcher
from os.path import commonprefix

Piece = tuple[str, str]  # some text, and its style: "mark", "fold" or none

_CONTEXT = 24  # characters that stay in sight on each side of a difference
_MOST_COMPARED = 200
_MOST_FOLDED = 150


def contrasted(text: str, other: str | None, context: int = _CONTEXT) -> list[Piece]:
    """The pieces of `text`. Marked characters that would not show, such as a no-break space, are spelt out."""
    runs = _runs(text, other) if other else [(text, False)]
    pieces: list[Piece] = []
    for place, (run, differs) in enumerate(runs):
        style = "mark" if differs else ""
        is_outer = len(runs) > 1 and not differs
        head = 0 if is_outer and place == 0 else context
        tail = 0 if is_outer and place == len(runs) - 1 else context
        if len(run) <= head + tail + context:
            pieces.append((run, style))
            continue
        folded = run[head : len(run) - tail]
        folded = folded if len(folded) <= 2 * _MOST_FOLDED else f"{folded[:_MOST_FOLDED]} […] {folded[-_MOST_FOLDED:]}"
        pieces += [(run[:head], style), (folded, "fold"), (run[len(run) - tail :], style)]
    return [(_visible(piece) if style == "mark" else piece, style) for piece, style in pieces if piece]


def _runs(text: str, other: str) -> list[tuple[str, bool]]:
    """Stretches of the text, and whether each differs."""
    start = len(commonprefix([text, other]))  # noqa: RUF071 - of texts, not of paths
    end = len(commonprefix([text[start:][::-1], other[start:][::-1]]))  # noqa: RUF071
    own, others = text[start : len(text) - end], other[start : len(other) - end]
    inner, matcher = [(own, True)], SequenceMatcher(None, own[:_MOST_COMPARED], others[:_MOST_COMPARED], False)
    if max(len(own), len(others)) <= _MOST_COMPARED and 2 * matcher.ratio() > 1:
        inner = [(own[first:last], kind != "equal") for kind, first, last, _, _ in matcher.get_opcodes()]
    elif not start + end:
        return [(text, False)]  # It is another value altogether.
    return [(text[:start], False), *inner, (text[len(text) - end :], False)]


def _visible(text: str) -> str:
    return "".join(character if character.isprintable() else f"[U+{ord(character):04X}]" for character in text)
