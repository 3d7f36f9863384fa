"""The right side of a formula as a syntax tree: formulaic's parser, with R's operators and their precedence."""

from collections.abc import Iterator

from formulaic.errors import FormulaicError
from formulaic.parser.algos.tokenize import tokenize
from formulaic.parser.algos.tokens_to_ast import tokens_to_ast
from formulaic.parser.types import ASTNode, Operator, OperatorResolver, Token

_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "in": 3, ":": 4, "^": 6}
_MINUS_PRECEDENCE = 5


class _ROperators(OperatorResolver):  # type: ignore[misc, unused-ignore]  # formulaic has no types
    @property
    def operators(self) -> list[Operator]:
        return [
            *(Operator(symbol, arity=2, precedence=rank, associativity="left") for symbol, rank in _PRECEDENCE.items()),
            Operator("minus", arity=1, precedence=_MINUS_PRECEDENCE, fixity="prefix"),
        ]


def syntax_tree(right: str) -> ASTNode | Token | None:
    """None if it cannot be read. `%in%` is the operator "in", and a leading minus is "minus"."""
    try:
        return tokens_to_ast(_tokens(right), _ROperators())
    except FormulaicError:
        return None


def _tokens(right: str) -> Iterator[Token]:
    """formulaic reads a run of signs as one, but to R `a + -b` is not `a - b`."""
    awaits_operand = True
    for token in tokenize(right):
        if token.kind is not Token.Kind.OPERATOR:
            yield token
            awaits_operand = token.token == "("
            continue
        symbols = [token.token] if token.token == "in" else list(token.token)
        joining, signs = ([], symbols) if awaits_operand else (symbols[:1], symbols[1:])
        if not set(signs) <= {"+", "-"}:
            raise FormulaicError("An operator lacks its left side.")
        # Further pairs of minuses change nothing, and the parser is slow on a long run.
        minuses = min(signs.count("-"), 2 - signs.count("-") % 2)
        yield from (Token(symbol, kind=Token.Kind.OPERATOR) for symbol in joining + ["minus"] * minuses)
        awaits_operand = True
