"""Reads the settings files that people write, and refuses one that is too large or too deep."""

from pathlib import Path
from typing import Any

import yaml

from lavoro_lake.model.errors import UsageError

MOST_BYTES = 2**20
MOST_VALUES = 50_000
MOST_LEVELS = 32
_CHARACTERS_IN_A_VALUE = 32  # A longer text counts as several values.


def read_limited(path: Path, most_bytes: int = MOST_BYTES) -> bytes:
    with path.open("rb") as file:
        content = file.read(most_bytes + 1)
    if len(content) > most_bytes:
        raise UsageError(
            f"{path} is over the limit of {most_bytes // 2**20} MiB. Check that it is the right "
            "file, and remove what does not belong in it."
        )
    return content


class LimitedLoader(yaml.SafeLoader):
    """Counts values and levels as they are read. An alias counts as all that it stands for."""

    def __init__(self, content: bytes | str) -> None:
        super().__init__(content)
        self._values = self._level = self._deepest = 0
        self._sizes: dict[yaml.Node, tuple[int, int]] = {}  # Values and levels in a node.

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        values, level, deepest = self._values, self._level, self._deepest
        self._level = self._deepest = level + 1
        self._values += 1 + len(getattr(event, "value", "")) // _CHARACTERS_IN_A_VALUE
        self._check(event)
        node = super().compose_node(parent, index)
        if isinstance(event, yaml.AliasEvent):
            # A node with no size yet contains this alias, and so has no end.
            size, levels = self._sizes.get(node, (0, MOST_LEVELS))
            self._values, self._deepest = values + size, level + levels
            self._check(event)
        elif event.anchor:
            self._sizes[node] = (self._values - values, self._deepest - level)
        self._level, self._deepest = level, max(deepest, self._deepest)
        return node

    def _check(self, event: yaml.Event) -> None:
        if self._deepest > MOST_LEVELS:
            problem = f"it is nested more than {MOST_LEVELS} levels deep"
        elif self._values > MOST_VALUES:
            problem = f"it has more than {MOST_VALUES:,} values"
        else:
            return
        raise _TooLargeError(problem=problem, problem_mark=event.start_mark)  # type: ignore[arg-type]


class _TooLargeError(yaml.MarkedYAMLError):
    pass


def parse_yaml(
    content: bytes | str, origin: str, loader: type[LimitedLoader] = LimitedLoader
) -> Any:
    try:
        return yaml.load(content, loader)
    except yaml.MarkedYAMLError as error:
        # Not str(error), which quotes the line, and the line may hold a password.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        remedy = (
            "Make it smaller and flatter. An alias (*name) counts as all that it repeats."
            if isinstance(error, _TooLargeError)
            else "Check the indentation, and put quotes around values that hold ${...} or a colon."
        )
        raise UsageError(f"{origin}, line {line}: {error.problem}. {remedy}") from None
    except yaml.YAMLError:
        raise UsageError(f"{origin} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, LookupError, AttributeError):  # PyYAML does not check a value's form.
        raise UsageError(
            f"{origin} has a value that does not fit its type, such as `!!int abc`. Put it in "
            "quotes, with no tag."
        ) from None
