"""Files that people write are refused quickly when they are too large or too deep."""

import json
import time

import pytest

from lavoro_lake.catalog.home import open_home
from lavoro_lake.catalog.templates import Templates
from lavoro_lake.model.errors import UsageError
from lavoro_lake.orchestration.runtime.instance import prepare_instance
from lavoro_lake.quality.schema.reference_schema import read_reference

START = "start_date: 2026-01-01\n"


def aliases(count, value):
    return "a0: &a0 {x: y}\n" + "".join(
        f"a{n + 1}: &a{n + 1} {value.replace('*', f'*a{n}')}\n" for n in range(count)
    )


TOO_MUCH = {
    "bytes": ("#" * 3_000_000, "over the limit of 1 MiB"),
    "brackets": ("a: " + "[" * 5000 + "]" * 5000, "line 1: it is nested more than 32 levels"),
    "indents": ("".join(" " * n + "a:\n" for n in range(900)), "nested more than 32 levels"),
    "own alias": ("a: &a [*a]", "nested more than 32 levels"),
    "alias chain": (aliases(2000, "[*]"), "nested more than 32 levels"),
    "alias bomb": (aliases(12, "[*, *, *, *, *, *, *, *]"), "more than 50,000 values"),
    "merge bomb": (aliases(12, "{<<: [*, *, *, *, *, *]}"), "more than 50,000 values"),
    "long alias": (f"a: &a {'x' * 90_000}\nb: [{'*a, ' * 9000}]", "more than 50,000 values"),
    "tag": ("a: !!int abc", "does not fit its type"),
}


@pytest.mark.parametrize("name", ["lake.yaml", "dagster.yaml"])
@pytest.mark.parametrize("kind", TOO_MUCH)
def test_yaml_beyond_the_limits_is_refused_at_once(lake, name, kind):
    text, words = TOO_MUCH[kind]
    lake.write(name, text.encode())
    started = time.process_time()
    with pytest.raises(UsageError, match=f"{name}.*{words}"):
        prepare_instance(open_home(lake.path))
    assert time.process_time() - started < 3


@pytest.mark.parametrize("text", ["~: a", "[a]: b", "a: !!map b", "- a"])
def test_a_key_or_a_document_of_the_wrong_kind_is_refused(lake, text):
    lake.write("lake.yaml", text)
    with pytest.raises(UsageError, match=r"lake\.yaml"):
        open_home(lake.path)


def test_a_thousand_companies_may_share_their_settings_through_an_alias(lake):
    first = "companies:\n  a: &a {system: protheus, url: 'sqlite://', retries: 7}\n"
    others = "".join(f"  c{n}: {{<<: *a, table_suffix: '{n}'}}\n" for n in range(999))
    lake.write("lake.yaml", START + first + others)
    companies = open_home(lake.path).settings.companies
    assert [company.retries for company in companies.values()] == [7] * 1000


@pytest.mark.parametrize(
    ("kind", "words"),
    [("large", "limit of 4 MiB"), ("deep", "recursion limit"), ("wide", "c0 is listed twice")],
)
def test_a_reference_schema_beyond_the_limits_is_refused_at_once(lake, kind, words):
    columns = [{"name": f"c{n}"} for n in (*range(30_000), 0)]
    text = {
        "large": " " * 5_000_000,
        "deep": "[" * 100_000,
        "wide": json.dumps({"table": "a", "columns": columns}),
    }[kind]
    started = time.process_time()
    with pytest.raises(UsageError, match=words):
        read_reference(lake.write("a.json", text.encode()))
    assert time.process_time() - started < 3


@pytest.mark.parametrize(
    "text",
    [
        "{{ " + "(" * 3000 + "1" + ")" * 3000 + " }}",
        "{% if true %}" * 120 + "{% endif %}" * 120,
        "{% include 'silver/a.sql' %}",
    ],
    ids=["brackets", "blocks", "itself"],
)
def test_a_template_that_is_nested_too_deeply_is_refused(lake, text):
    lake.write("sql/silver/a.sql", text)
    with pytest.raises(UsageError, match=r"sql/silver/a\.sql is nested too deeply"):
        Templates(lake.path).render("silver/a.sql")
