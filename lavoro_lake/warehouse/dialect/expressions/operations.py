"""Operators, predicates and CASE."""

from decimal import Decimal
from typing import Any

from sqlglot import exp

from lavoro_lake.warehouse.dialect import call_syntax, coercion, operators, types, values
from lavoro_lake.warehouse.dialect.calls import Call
from lavoro_lake.warehouse.dialect.errors import unsupported
from lavoro_lake.warehouse.dialect.expressions.dispatch import (
    condition,
    expression,
    function,
    handles,
    sides,
)
from lavoro_lake.warehouse.dialect.expressions.nested import one_column
from lavoro_lake.warehouse.dialect.parsing import allow_only, excerpt
from lavoro_lake.warehouse.dialect.scope import Scope
from lavoro_lake.warehouse.dialect.types import BOOL
from lavoro_lake.warehouse.dialect.values import Value

_ARITHMETIC = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/"}
_COMPARISONS = {exp.EQ: "=", exp.NEQ: "<>", exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<="}
_BITWISE = {
    exp.BitwiseAnd: "({0} & {1})",
    exp.BitwiseOr: "({0} | {1})",
    exp.BitwiseXor: "xor({0}, {1})",
    exp.BitwiseNot: "(~ {0})",
}


@handles(exp.Neg)
def _negate(node: exp.Neg, scope: Scope) -> Value:
    value = expression(node.this, scope)
    if isinstance(value.literal, int):
        return values.integer(-value.literal)
    if isinstance(value.literal, Decimal):
        return values.floating(value.literal.copy_negate())
    value = coercion.to_kind(value, operators.number_kind([value], "The operator -"))
    return Value(f"(- {value})", value.type)


@handles(*_ARITHMETIC)
def _arithmetic(node: Any, scope: Scope) -> Value:
    if isinstance(node.expression, exp.Interval) and isinstance(node, exp.Add | exp.Sub):
        count, unit = call_syntax.interval(node.expression)
        moment = expression(node.this, scope)
        name = f"{'TIME' if moment.kind == 'TIME' else 'DATETIME'}_{node.key.upper()}"
        return function(name, scope, moment, expression(count, scope), word=unit)
    left, right = sides(node, scope)
    return operators.arithmetic(left, _ARITHMETIC[type(node)], right)


@handles(*_BITWISE)
def _bitwise(node: Any, scope: Scope) -> Value:
    if type(node.this) in _BITWISE.keys() - {type(node), exp.BitwiseNot}:
        # sqlglot gives them all one precedence.
        raise unsupported(f"Mixing &, | and ^ in {excerpt(node)}", "Add parentheses")
    args = (coercion.coerce(expression(n, scope), types.INT64) for n in node.iter_expressions())
    return Value(_BITWISE[type(node)].format(*args), types.INT64)


@handles(exp.DPipe)
def _concatenate(node: exp.DPipe, scope: Scope) -> Value:
    args = [expression(each, scope) for each in node.flatten(unnest=False)]
    of_arrays = any(arg.kind == "ARRAY" for arg in args)
    return function("ARRAY_CONCAT" if of_arrays else "CONCAT", scope, *args)


@handles(*_COMPARISONS)
def _comparison(node: Any, scope: Scope) -> Value:
    left, right = sides(node, scope)
    return operators.compare(left, _COMPARISONS[type(node)], right)


@handles(exp.NullSafeEQ, exp.NullSafeNEQ)
def _distinct_from(node: exp.Expr, scope: Scope) -> Value:
    left, right = operators.comparable(list(sides(node, scope)), "IS DISTINCT FROM")
    negation = "NOT " if isinstance(node, exp.NullSafeEQ) else ""
    return Value(f"({left} IS {negation}DISTINCT FROM {right})", BOOL)


@handles(exp.And, exp.Or)
def _connective(node: exp.Connector, scope: Scope) -> Value:
    word = node.key.upper()
    tests = (condition(each, scope, word).sql for each in node.flatten(unnest=False))
    return Value(f"({f' {word} '.join(tests)})", BOOL)


@handles(exp.Not)
def _not(node: exp.Not, scope: Scope) -> Value:
    return Value(f"(NOT {condition(node.this, scope, 'NOT')})", BOOL)


@handles(exp.Is)
def _is(node: exp.Is, scope: Scope) -> Value:
    allow_only(node, "this", "expression")
    value, state = sides(node, scope)
    if state != values.NULL:
        value = coercion.condition(value, "IS")
    return Value(f"({value} IS {state})", BOOL)


@handles(exp.Between)
def _between(node: exp.Between, scope: Scope) -> Value:
    allow_only(node, "this", "low", "high")
    return operators.between(*(expression(node.args[n], scope) for n in ("this", "low", "high")))


@handles(exp.Like)
def _like(node: exp.Like, scope: Scope) -> Value:
    value, pattern = Call("LIKE", sides(node, scope), scope.context.warn).take("STRING STRING")
    plain = isinstance(pattern.literal, str) and "\\" not in pattern.literal
    escape = "" if plain else " ESCAPE '\\'"
    return Value(f"({value} {'NOT ' * bool(node.args.get('negate'))}LIKE {pattern}{escape})", BOOL)


@handles(exp.In)
def _in(node: exp.In, scope: Scope) -> Value:
    allow_only(node, "this", "expressions", "query", "unnest")
    value = expression(node.this, scope)
    if unnest := node.args.get("unnest"):
        return operators.in_array(value, expression(unnest.expressions[0], scope))
    if not node.args.get("query"):
        return operators.in_list(value, [expression(each, scope) for each in node.expressions])
    relation, alias = one_column(node.args["query"], scope), scope.context.unique("in")
    value, option = operators.comparable([value, relation.seen_as(alias)[0].value], "IN")
    if value.kind == "STRUCT":
        scope.context.warn("IN (SELECT) of a STRUCT may treat NULL fields differently. Use EXISTS.")
    numbers = f" WHERE isnan({option}) IS NOT TRUE" if option.kind == "FLOAT64" else ""
    return Value(f"({value} IN (SELECT {option} FROM ({relation.sql}) AS {alias}{numbers}))", BOOL)


@handles(exp.Case)
def _case(node: exp.Case, scope: Scope) -> Value:
    branches, default = node.args["ifs"], node.args.get("default")
    results = [expression(branch.args["true"], scope) for branch in branches]
    results.append(expression(default, scope) if default else values.NULL)
    *results, otherwise = coercion.unify(results, "CASE")
    subject = ""
    if node.this:
        compared = [expression(n, scope) for n in (node.this, *(b.this for b in branches))]
        first, *tests = operators.comparable(compared, "CASE")
        if first.kind in ("FLOAT64", "STRUCT"):
            tests = [operators.compare(first, "=", test) for test in tests]
        else:
            subject = f" {first}"
    else:
        tests = [condition(branch.this, scope, "WHEN") for branch in branches]
    whens = " ".join(f"WHEN {a} THEN {b}" for a, b in zip(tests, results, strict=True))
    return values.typed(Value(f"CASE{subject} {whens} ELSE {otherwise} END", otherwise.type))
