"""The failures that users are told about in plain words."""

from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches

_MOST_LISTED = 30  # names in a message


class McselError(Exception):
    """A failure with a message that stands alone; the command line exits 1."""


class InputError(McselError, ValueError):
    """Bad input; the command line exits 2."""


class KeyedError(InputError):
    """Bad input at a known place in a spec, so that the reader can add its line."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path = path


class UserCodeError(InputError):
    """A user's function failed. `row` is the place in the batch, where that is known."""

    def __init__(self, message: str, row: int | None = None) -> None:
        super().__init__(message)
        self.row = row


def brief(value: object, width: int = 60) -> str:
    """A value for a message, cut so that a pasted blob can't flood the terminal."""
    text = repr(value)
    return text if len(text) <= width else text[: width - 3] + "..."


def _is_near(word: str, name: str) -> bool:
    """Whether one letter is wrong, or in a long name one in four."""
    longer = max(len(word), len(name))
    shared = sum(block.size for block in SequenceMatcher(None, name, word).get_matching_blocks())
    return longer - shared <= max(1, longer // 4)


def near_miss(word: object, known: Iterable[str]) -> str | None:
    """The known name of which this may be a misspelling."""
    names, typed = {name.lower(): name for name in known}, str(word)[:100].lower()
    close = [name for name in get_close_matches(typed, names) if _is_near(typed, name)]
    return names[close[0]] if close else None


def suggestion(word: object, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: a near miss among the known ones, or else all of them."""
    names = list({name.lower(): name for name in known}.values())
    if meant := near_miss(word, names):
        return f"did you mean {meant!r}?"
    return "choose from " + ", ".join(names[:_MOST_LISTED]) + (", ..." if len(names) > _MOST_LISTED else "")
