"""Structs, arrays and subqueries."""

from sqlglot import exp

from lavoro_lake.warehouse.dialect import coercion, types, values
from lavoro_lake.warehouse.dialect.errors import DialectError, unsupported
from lavoro_lake.warehouse.dialect.expressions.dispatch import expression, handles
from lavoro_lake.warehouse.dialect.expressions.terms import follow, implicit_name
from lavoro_lake.warehouse.dialect.functions import arrays
from lavoro_lake.warehouse.dialect.parsing import excerpt
from lavoro_lake.warehouse.dialect.scope import Relation, Scope
from lavoro_lake.warehouse.dialect.types import BOOL
from lavoro_lake.warehouse.dialect.values import Value


@handles(exp.Struct, exp.Tuple)
def _struct(node: exp.Expr, scope: Scope) -> Value:
    if not (fields := node.expressions):
        raise unsupported("An empty STRUCT")
    names = [implicit_name(field) if isinstance(node, exp.Struct) else "" for field in fields]
    nodes = (field.expression if isinstance(field, exp.PropertyEQ) else field for field in fields)
    return values.struct_of(names, [expression(each, scope) for each in nodes])


@handles(exp.Array)
def _array(node: exp.Array, scope: Scope) -> Value:
    first = node.expressions[0] if node.expressions else None
    if isinstance(first, exp.Query) and node.args.get("value_constructor") is None:
        relation = one_column(first, scope)
        element = values.typed(relation.columns[0].value).type
        return Value(f"ARRAY({relation.sql})", types.array_of(element))
    items = coercion.unify([expression(each, scope) for each in node.expressions], "An array")
    return values.list_of(items[0].type if items else types.NULL, items)


@handles(exp.Bracket)
def _subscript(node: exp.Bracket, scope: Scope) -> Value:
    value, index = expression(node.this, scope), expression(node.expressions[0], scope)
    if value.kind == "ARRAY" and len(node.expressions) == 1:
        return arrays.element(
            value, index, node.args.get("offset") or 0, bool(node.args.get("safe"))
        )
    if value.type == types.JSON and isinstance(index.literal, str):
        return follow(value, [index.literal])
    if value.type == types.JSON and isinstance(index.literal, int) and index.literal >= 0:
        return Value(f"json_extract({value}, '$[{index.literal}]')", value.type)
    raise unsupported(f"The subscript of a {value.type} in {excerpt(node)}")


@handles(exp.Subquery)
def _scalar_subquery(node: exp.Subquery, scope: Scope) -> Value:
    relation = one_column(node, scope)
    return Value(f"({relation.sql})", values.typed(relation.columns[0].value).type)


@handles(exp.Exists)
def _exists(node: exp.Exists, scope: Scope) -> Value:
    return Value(f"(EXISTS ({scope.context.subquery(node.this, scope).sql}))", BOOL)


def one_column(node: exp.Expr, scope: Scope) -> Relation:
    relation = scope.context.subquery(node, scope)
    if len(relation.columns) != 1:
        raise DialectError(f"{excerpt(node)} must give one column. Use SELECT AS STRUCT for more.")
    return relation
