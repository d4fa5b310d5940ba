"""How the kernel says no, and how it reads untrusted JSON."""

from collections.abc import Collection
from typing import Any, TypeVar

T = TypeVar("T")
Json = dict[str, Any]


class Rejected(Exception):
    """A witness or proof is malformed, or does not show what it is offered for."""


def require(condition: object, cause: str) -> None:
    if not condition:
        raise Rejected(cause)


def typed(value: object, kind: type[T], name: str) -> T:
    if type(value) is not kind:
        raise Rejected(f"{name} should be of type {kind.__name__}")
    return value


def entry(holder: object, key: str, kind: type[T], default: T | None = None) -> T:
    value = typed(holder, dict, f"the holder of {key!r}").get(key, default)
    require(value is not None, f"{key!r} is missing")
    return typed(value, kind, repr(key))


def entries(holder: object, key: str, kind: type[T]) -> list[T]:
    """A list of one type. A list that is left out is empty."""
    return [typed(item, kind, f"each entry of {key!r}") for item in entry(holder, key, list, [])]


def only(holder: object, *keys: str) -> None:
    unknown = typed(holder, dict, "each step").keys() - {*keys}
    require(not unknown, f"unknown key {min(unknown, default='')!r}")


def known_nodes(holder: object, key: str, nodes: Collection[str]) -> list[str]:
    names = entries(holder, key, str)
    require(all(name in nodes for name in names) and len({*names}) == len(names), f"{key!r} should list distinct nodes")
    return names
