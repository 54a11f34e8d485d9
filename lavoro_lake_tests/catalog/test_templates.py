from datetime import date

import pytest

from lavoro_lake.catalog.templates import Templates
from lavoro_lake.model.errors import UsageError

GOLD = "sql/gold/fato_vendas_diarias.sql"


@pytest.mark.parametrize("text", ["it's", 'a"b`c', "\\' OR TRUE --", "{{ 1 + 1 }}", "a\nb", "ação"])
def test_a_value_in_a_template_stays_text(lake, text):
    lake.write("sql/value.sql", "SELECT {{ value }} AS value")
    assert lake.sql(Templates(lake.path).render("value.sql", value=text)) == [(text,)]


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        (GOLD, "SELECT * FROM {{ silver('pedido') }}", "which nothing declares"),
        (GOLD, "SELECT * FROM {{ gold('fato_vendas_diarias') }}", "Break the circle"),
        (GOLD, "SELECT\n{{ silver('pedidos' }}", "fato_vendas_diarias.sql, line 2"),
        (GOLD, "SELECT {{ empresa }} FROM {{ silver('pedidos') }}", "'empresa' is undefined"),
        ("tables/nova.py", "x = 1\nSilver()", "nova.py, line 2"),
    ],
)
def test_a_mistake_in_a_table_is_found_when_the_lake_opens(lake, file, content, words):
    lake.write(file, content)
    with pytest.raises(UsageError, match=words):
        lake.open()


def test_a_lakes_macro_may_use_shipped_ones_and_the_values_of_the_rendering(lake):
    lake.write("sql/macros/own.sql", "{% macro shout() %}{{ text(word) }}{% endmacro %}")
    lake.write("sql/macros/unused.sql", "{% macro broken() %}{{ {% endmacro %}")
    lake.write("sql/value.sql", "SELECT {{ shout() }} AS value")
    assert lake.sql(Templates(lake.path).render("value.sql", word="' oi '")) == [("OI",)]


@pytest.mark.parametrize("days", [[], [2], [2, 3, 4], [4, 2, 3], [1, 2, 4], [2, 2, 4]])
def test_among_matches_the_days_given_and_no_other(lake, days):
    lake.write(
        "sql/days.sql",
        "SELECT EXTRACT(DAY FROM d) FROM UNNEST(GENERATE_DATE_ARRAY('2026-01-01', '2026-01-05')) d "
        "WHERE {{ among('d', days) }}",
    )
    query = Templates(lake.path).render("days.sql", days=[date(2026, 1, day) for day in days])
    assert {day for (day,) in lake.sql(query)} == set(days)
