"""The rule pass against judges that share no code with it: pandera, python-stdnum and ZetaSQL."""

import random
import re
import string
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal

import pandas as pd
import pandera.pandas as pa
import pytest
from stdnum.br import cnpj, cpf

from lavoro_lake.model.naming import Relation
from lavoro_lake.quality.rows.formats import FORMATS
from lavoro_lake.records.ctl.schemas import TABLES
from lavoro_lake.warehouse.duckdb import _DuckDBSession
from lavoro_lake.warehouse.quoting import literal
from lavoro_lake_tests import zetasql_oracle
from lavoro_lake_tests.quality.declared import VENDAS, broken, declare, declare_gold, drop
from lavoro_lake_tests.quality.rows.test_rules import CONTRACT, HEADER, row, sales

DAYS = [date(2026, 3, 2) + timedelta(n) for n in range(3)]
WORDS = ["", "a", "ab", "abc", "ba", "bab", "Ab", "ação", "a'b", "a\\b", "a.b", "12", "a1", "%"]
NUMBERS = ["", *map(str, range(-3, 8))]
AMOUNTS = ["", "-0.01", "0", "0.10", "0.11", "0.30", "2.50", "99.99"]


def random_checks(chance):
    """Draw pandera's built-in checks for each column, as keywords of a field."""
    low, high = chance.randint(-3, 0), chance.randint(4, 7)
    ends = {"include_min": chance.random() < 0.5, "include_max": chance.random() < 0.5}
    numbers = {"gt": low, "ge": low, "lt": high, "le": high, "ne": 2, "notin": [0, 5]}
    numbers |= {"in_range": {"min_value": low, "max_value": high, **ends}, "isin": [*range(-2, 7)]}
    words = {"isin": chance.sample(WORDS[1:], 10), "notin": ["a'b", "a\\b"], "ne": "ação"}
    words |= {"str_matches": r"a|b\w", "str_contains": r"[ab]$|\d", "str_startswith": "a"}
    words |= {"str_endswith": "b", "str_length": {"min_value": 2, "max_value": 4}}
    amounts = {"gt": Decimal(0), "ge": Decimal("0.1"), "le": Decimal("2.5"), "ne": Decimal("0.3")}
    kinds = {"valor": amounts, "n1": numbers, "n2": numbers, "t1": words, "t2": words}
    return {
        name: dict(chance.sample(sorted(checks.items()), chance.randint(1, 2)))
        | {"nullable": chance.random() < 0.6}
        for name, checks in kinds.items()
    }


def rejected_by_pandera(frame, checks):
    columns = {}
    for name, keywords in checks.items():
        made = [
            getattr(pa.Check, kind)(**value)
            if isinstance(value, dict)
            else getattr(pa.Check, kind)(value)
            for kind, value in keywords.items()
            if kind != "nullable"
        ]
        columns[name] = pa.Column(checks=made, nullable=keywords["nullable"])
    columns["n2"].checks.append(pa.Check(lambda values: values % 4 != 3))
    with pytest.raises(pa.errors.SchemaErrors) as errors:
        pa.DataFrameSchema(columns).validate(frame, lazy=True)
    return set(errors.value.failure_cases["index"])


@pytest.mark.parametrize("seed", range(6))
def test_the_pass_rejects_the_rows_that_pandera_does_and_the_ledger_balances(lake, seed):
    chance = random.Random(seed)
    checks = random_checks(chance)
    types = {"valor": "Decimal", "n1": "int", "n2": "int", "t1": "str", "t2": "str"}
    contract = [f'{n}: {kind} = column("C.", **{checks[n]!r})' for n, kind in types.items()]
    contract += ['@check("n2")', "def sem_resto_3(cls, values): return values % 4 != 3"]
    declare(
        lake,
        '"n1": int, "n2": int, "t1": str, "t2": str, "fora": str',
        "\n".join(contract),
        "n1, n2, t1, t2, fora AS motivo_filtro",
    )
    # By line: rows, some of them out of scope, among lines that are no rows at all.
    rows, junk, lines = {}, set(), ["id;dia;valor;n1;n2;t1;t2;fora"]
    for line in range(2, 402):
        cells = [f"k{chance.randrange(150)}", str(chance.choice(DAYS)), chance.choice(AMOUNTS)]
        cells += [chance.choice(values) for values in (NUMBERS, NUMBERS, WORDS, WORDS)]
        cells.append(chance.choice(["FORA", *[""] * 9]))
        if chance.random() < 0.05:
            junk.add(line)
            cells = chance.choice([[*cells, "x"], cells[:4], ["TOTAL", "", "9.00", *[""] * 5]])
        else:
            rows[line] = [cell or None for cell in cells]
        lines.append(";".join(cells))
    drop(lake, "a.csv", *lines)
    attempts = lake.run(VENDAS, DAYS[0], DAYS[-1])
    assert {attempt.message for attempt in attempts.values()} == {""}

    frame = pd.DataFrame.from_dict(rows, "index", object, lines[0].split(";"))
    frame["valor"] = frame["valor"].map(Decimal, na_action="ignore")
    frame = frame.astype({"n1": "Int64", "n2": "Int64", "t1": "string", "t2": "string"})
    in_scope = frame[frame["fora"].isna()]
    refused = rejected_by_pandera(in_scope, checks)
    # Of the rows that are left, the later day keeps a key, and then the first line.
    valid = in_scope.drop(index=refused).sort_values("dia", ascending=False, kind="stable")
    winners = valid.drop_duplicates("id")

    reasons = dict(lake.sql("SELECT brz_row, motivo FROM ctl_dev.rejeitados"))
    assert {line for line, why in reasons.items() if why != "DUPLICATA"} == refused | junk
    published = lake.sql(f"SELECT brz_row FROM silver_operacoes_dev.{VENDAS}")
    assert sorted(line for (line,) in published) == sorted(winners.index)
    totals = Counter()
    for day in map(str, DAYS):
        ledger, bronze = (attempts[layer, VENDAS, day].ledger for layer in ("silver", "bronze"))
        assert bronze.source == bronze.valid == ledger.source
        assert ledger.source == ledger.valid + ledger.rejected + ledger.filtered
        assert ledger.source.amount == frame[frame["dia"] == day]["valor"].dropna().sum()
        totals.update({name: tally.rows for name, tally in vars(ledger).items()})
    assert totals == Counter(
        source=400, valid=len(winners), rejected=len(reasons), filtered=len(frame) - len(in_scope)
    )


def accepted(lake, kind, values):
    form = FORMATS[kind]
    return {
        value
        for (value,) in lake.sql(
            f"SELECT value FROM (SELECT value, {(form.cleaned or '{}').format('value')} AS bare "
            f"FROM UNNEST([{', '.join(map(literal, values))}]) AS value) WHERE {form.holds('bare')}"
        )
    }


def test_check_digits_agree_with_stdnum(lake):
    chance = random.Random(1)
    values = {
        "",
        "0" * 11,
        "0" * 14,
        "12.ABC.345/01DE-35",
        "12abc34501de35",
        "5299822472",
        "é" * 14,
    }
    for alphabet, length in [(string.digits, 9), (string.digits, 12), ("0123456789ABMYZ", 12)]:
        for _ in range(12):
            stem = "".join(chance.choices(alphabet, k=length))
            values |= {f"{stem}{digits:02}" for digits in range(100)}
    values |= {cpf.format(v) for v in values if cpf.is_valid(v)}
    cpfs, cnpjs = set(filter(cpf.is_valid, values)), set(filter(cnpj.is_valid, values))
    assert (len(cpfs), len(cnpjs)) == (24, 26)
    some = [*cpfs, *cnpjs, *chance.sample(sorted(values), 200)]
    assert accepted(lake, "cpf_cnpj", values) == cpfs | cnpjs
    assert accepted(lake, "cnpj", some) == cnpjs
    # stdnum takes one digit repeated, which nobody is issued.
    assert accepted(lake, "cpf", [*some, "111.111.111-11"]) == cpfs


def test_an_email_is_one_address_with_a_domain(lake):
    good = {"a@b.co", "joão.d'ávila+nf@sub.exemplo.com.br"}
    bad = ["a@b", "a b@c.com", "a..b@c.com", "a@-b.com", "a@b.com;c@d.com", "@b.com", "a@b.com."]
    assert accepted(lake, "email", [*good, *bad]) == good


@pytest.mark.slow
def test_every_statement_of_the_checks_and_the_profile_is_valid_on_bigquery(lake, monkeypatch):
    statements, translate = {}, _DuckDBSession._translate

    def recording(session, select):
        named = {Relation(*pair) for pair in re.findall(r"`(\w+)`\.`(\w+)`", select)}
        statements[select] = {str(r): (dict(session.columns(r)), []) for r in named}
        return translate(session, select)

    monkeypatch.setattr(_DuckDBSession, "_translate", recording)
    sales(lake, CONTRACT.replace('"Cor.",', '"Cor.", valid="cpf_cnpj",'))
    declare_gold(lake, 'valor: Decimal = money("Valor.", lt=5)', "valor")
    drop(lake, "a.csv", HEADER, row("a", 2, peso="x"), row("b", 2, caixas="x"), row("a", 4))
    attempts = lake.run("fato_balcao", "2026-03-02", "2026-03-04")
    assert lake.call("profile", f"bronze.{VENDAS}", "--from", "2026-03-02").returncode == 0
    for marker in ("_bare_cor", "repetition", "WITH unreadable", "filled_1", "AS valores"):
        assert any(marker in statement for statement in statements)
    listing = broken(attempts["silver", VENDAS, "2026-03-02"])["PESO_ILEGIVEL"].query
    assert lake.sql(listing)
    offences = {name: kind for name, (kind, _) in TABLES["ocorrencias"][1].items()}
    statements[listing] = {"ctl_dev.ocorrencias": (offences, [])}
    for statement, tables in statements.items():
        zetasql_oracle.analyze(statement, tables)
