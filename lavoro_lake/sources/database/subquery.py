"""Turns a user's query into a subquery, where SQL Server allows neither WITH nor ORDER BY."""

from collections.abc import Iterator
from dataclasses import dataclass

import sqlglot
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token, TokenType

_DIALECTS = {"mssql": "tsql", "postgresql": "postgres", "sqlite": "sqlite"}


@dataclass(frozen=True)
class Subquery:
    body: str
    # The named queries that must come before the outer statement, as (heading, body).
    hoisted: tuple[tuple[str, str], ...] = ()


def as_subquery(query: str, database: str) -> Subquery:
    """Split the query between its tokens, without rewriting any of its text."""
    try:
        tokens = list(_outermost(sqlglot.tokenize(query, read=_DIALECTS.get(database))))
    except TokenError:
        tokens = []  # The database will say what is wrong with it, if anything is.
    start, end = 0, len(query.rstrip().rstrip(";"))
    while tokens and tokens[-1].token_type is TokenType.SEMICOLON:
        end = tokens.pop().start
    while tokens and tokens[0].token_type is TokenType.SEMICOLON:
        start = tokens.pop(0).end + 1
    kinds = [token.token_type for token in tokens]
    if database != "mssql" or TokenType.SELECT not in kinds:
        return Subquery(query[start:end])
    # With TOP or OFFSET the order chooses the rows, and is allowed.
    if TokenType.ORDER_BY in kinds and not {TokenType.TOP, TokenType.OFFSET}.intersection(kinds):
        end = tokens[kinds.index(TokenType.ORDER_BY)].start
    hoisted = []
    if kinds[0] is TokenType.WITH:
        main, heading = kinds.index(TokenType.SELECT), 1
        for n in range(main):
            if kinds[n : n + 3] == [TokenType.ALIAS, TokenType.L_PAREN, TokenType.R_PAREN]:
                name = query[tokens[heading].start : tokens[n - 1].end + 1]
                hoisted.append((name, query[tokens[n + 1].end + 1 : tokens[n + 2].start]))
                start, heading = tokens[n + 2].end + 1, n + 4
    return Subquery(query[start:end], tuple(hoisted))


def _outermost(tokens: list[Token]) -> Iterator[Token]:
    """Leave out whatever is between parentheses."""
    depth = 0
    for token in tokens:
        depth -= token.token_type is TokenType.R_PAREN
        if depth == 0:
            yield token
        depth += token.token_type is TokenType.L_PAREN
