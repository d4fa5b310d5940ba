"""Running a Lark grammar, with errors that point at the place."""

import re
from collections.abc import Callable
from functools import cache

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from semproof.errors import MAX_NESTING, error_at

Node = Tree[Token]
STRING = r'"(?:[^"\\\n]|\\.)*"'


@cache
def _parser(grammar: str) -> Lark:
    return Lark(grammar + f"\nSTRING: /{STRING}/\n", parser="lalr", propagate_positions=True)


def parse(grammar: str, text: str, advice: Callable[[str, int], str] = lambda text, offset: "") -> Node:
    try:
        tree = _parser(grammar).parse(text)
    except UnexpectedInput as error:
        at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        offset = len(text.rstrip()) if at_end else error.pos_in_stream or 0
        found = re.match(r"\w+|\S|", text[offset:])
        cause = "the text ends too early" if at_end or not found else f"unexpected {found[0]!r}"
        raise error_at(text, offset, f"syntax error: {cause}{advice(text, offset)}") from None
    level = [tree]
    for _ in range(2 * MAX_NESTING + 4):  # a call or a group takes two levels of the tree
        level = [child for node in level for child in node.children if isinstance(child, Tree)]
    if level:
        raise error_at(text, start(level[0]), f"nesting is past the limit of {MAX_NESTING} levels")
    return tree


def start(node: Node | Token) -> int:
    return (node.start_pos if isinstance(node, Token) else getattr(node.meta, "start_pos", 0)) or 0


def tokens(node: Node) -> list[Token]:
    return [child for child in node.children if isinstance(child, Token)]


def subtrees(node: Node) -> list[Node]:
    return [child for child in node.children if isinstance(child, Tree)]
