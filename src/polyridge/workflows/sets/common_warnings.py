"""Say once what many models of a set have to say alike."""

from collections.abc import Callable, Mapping, Sequence

from ...model.model_set import Key, some_of
from ...notes.remarks import Remark

# A warning of up to this many models is given in full for each, with its own figures.
_MOST_IN_FULL = 3


def titled(by: str | None, several_targets: bool) -> Callable[[Key], str]:
    """What a message calls each model."""

    def title(key: Key) -> str:
        level, target = key
        if level is None:
            return target
        return f"{by} {level}" + f" ({target})" * several_targets

    return title


def _kind(message: str) -> str:
    """A remark's code. A refusal, or any other sentence without one, is known by its letters."""
    if isinstance(message, Remark) and message.code != "doubtful_column":
        return message.code
    return "".join(filter(str.isalpha, message))


def said_once(
    said: Mapping[Key, Sequence[str]], title: Callable[[Key], str], n_models: int
) -> list[str]:
    """The models' messages under their titles, with those of one kind drawn together."""
    kinds: dict[str, list[tuple[Key, str]]] = {}
    for key, messages in said.items():
        for message in messages:
            kinds.setdefault(_kind(message), []).append((key, message))
    lines = []
    for alike in kinds.values():
        (first, message), keys = alike[0], list(dict.fromkeys(key for key, _ in alike))
        if all(own == message for _, own in alike):
            whom = "every model" if len(keys) == n_models else some_of([*map(title, keys)])
            lines.append(message if n_models == 1 else f"For {whom}: {message}")
        elif len(keys) <= _MOST_IN_FULL:
            lines += [f"For {title(key)}: {own}" for key, own in alike]
        else:
            others = some_of([*map(title, keys[1:])])
            lines.append(f"For {title(first)}: {message} With other figures, so too for {others}.")
    return lines
