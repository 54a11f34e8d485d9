"""A difference, as people meet it: in the terminal, in alerts, and at the month's close."""

import csv
import io
import json

import dagster as dg
import openpyxl
import pytest

from lavoro_lake.catalog.tie_outs import tie_outs_of
from lavoro_lake.model.days import now
from lavoro_lake.model.errors import UsageError
from lavoro_lake.monitoring.alerts.detection import detect_incidents
from lavoro_lake.operations.status.command import report_status
from lavoro_lake_tests.operations.tie_out.books import (
    AGRO,
    FIRST,
    LAST,
    accept,
    configure,
    differences,
    doubted,
    edit_erp,
    note_file,
    tie_out,
)
from lavoro_lake_tests.orchestration.automation.tick_costs import Ticker

JANUARY = ("--from", FIRST, "--to", LAST)
OWN = """
from lavoro_lake.declare import SourceFiles, TieOut
from datetime import date
from decimal import Decimal

CAIXA = SourceFiles(
    system="protheus", name="caixa", description="O caixa.", delivery="irregular", day="dia",
    columns={"dia": date, "filial": str, "valor": Decimal}, amount="valor",
)
POR_FILIAL = TieOut(
    name="caixa", description="O caixa.", table="fato_faturamento", key="filial", tolerance="0.10"
)
"""


@pytest.mark.slow
def test_the_nightly_tie_out_starts_while_there_is_something_to_compare_or_to_tell(books):
    def starts(**tie_outs):
        configure(books, **tie_outs)
        with dg.instance_for_test() as instance:
            ticker = Ticker(books.open().catalog, instance)
            return len(ticker.tick("conferencia_agendada").run_requests)

    assert starts(nfe=False) == 0
    assert starts(tolerance={"misspelt": "1"}) == 1  # The run fails, and that raises an alert.
    assert starts(nfe=True) == 1
    note_file(books, 2).unlink()
    assert books.call("tie-out", *JANUARY).returncode == 1
    assert starts(nfe=False) == 1  # Only a run ends the differences of a witness that is gone.


def sheets(lake):
    book = openpyxl.load_workbook(lake.path / "relatorios/fechamento_2026-01_agro_dev.xlsx")
    return {sheet.title: list(sheet.values) for sheet in book}


@pytest.mark.slow
def test_a_difference_stops_the_close_until_it_is_accepted_and_the_auditor_sees_it(books):
    configure(books, nfe=True, revenue_accounts=["310101"])
    note_file(books, 2).unlink()
    refused = books.call("close", "2026-01")  # Nobody has run the tie-out yet.
    assert refused.returncode == 1
    assert "2026-01-05: CONFERENCIA, with 1 difference in the tie-out nfe of agro" in refused.stderr

    listed = books.call("tie-out", *JANUARY, "--format", "csv")
    (row,) = csv.DictReader(io.StringIO(listed.stdout))
    assert (listed.returncode, row["tipo"], row["valor_diferenca"]) == (1, "SEM_XML", "200.00")
    assert books.call("tie-out", "receita", *JANUARY).returncode == 0
    status = books.call("status", "--format", "json")
    (entry,) = [each for each in json.loads(status.stdout) if each["codigo"] == "CONFERENCIA"]
    assert (status.returncode, entry["valor"], entry["empresa"]) == (1, "200.00", "AGRO")

    reason = "=XML perdido; segunda via pedida"
    assert (
        books.call(
            "release", "fato_faturamento", "2026-01-05", "--reason", reason, "--by", "Ana"
        ).returncode
        == 0
    )
    assert books.call("tie-out", *JANUARY).returncode == 0
    assert books.call("close", "2026-01").returncode == 0
    book = sheets(books)
    assert [(line[0], *line[2:]) for line in book["ponte"][1:]] == [
        ("ORIGEM", "D2_TOTAL", 6, 9940),
        ("ORIGEM", "D1_TOTAL", 1, 100),
        ("SINAIS, DESCONTOS E CONVERSOES", None, 0, -200),
        ("FILTRADO", "CFOP_SEM_RECEITA", -1, -5000),
        ("FILTRADO", "EXCLUIDO_NO_ERP", -1, -700),
        ("GOLD", None, 5, 4140),
    ]
    assert [(line[0], *line[3:6]) for line in book["conferencias"][1:]] == [
        ("nfe", 4140, 3940, 200),
        ("receita", 4140, 4140, 0),
    ]
    assert book["diferencas"][1][8:11] == ("ACEITA", "Ana", reason)
    assert [line[0] for line in book["decisoes"][1:]] == ["DIFERENCA ACEITA"]
    assert "a testemunha não cobre 01/01/2026 a 04/01/2026" in book["avisos"][0][0]


@pytest.mark.slow
def test_billing_is_not_closed_while_its_ledger_is_behind(books):
    configure(books, revenue_accounts="310101")
    change = "UPDATE CT2010 SET CT2_VALOR = 45 WHERE CT2_DOC = '000008'"
    edit_erp(books, change, "agro_protheus_ct2010")
    refused = books.call("close", "2026-01")
    assert refused.returncode == 1
    assert "not compared by the tie-out receita of agro" in refused.stderr


def test_a_difference_raises_one_alert_until_it_is_accepted(books):
    configure(books, nfe=True)
    note_file(books, 2).unlink()
    tie_out(books)

    def alerts():
        return [
            each for each in detect_incidents(books.open(), now()) if each.kind == "CONFERENCIA"
        ]

    (alert,) = alerts()
    assert (alert.subject, [day.day for day in alert.days]) == ("agro", [5])
    assert "NF-e 2, série 1: SEM XML (lake: R$ 200,00" in alert.details[0]
    accept(books, 5)
    assert alerts() == []


@pytest.mark.slow
def test_a_rebuilt_warehouse_has_the_same_differences_and_acceptances(books):
    configure(books, nfe=True)
    for number in (2, 6):
        note_file(books, number).unlink()
    tie_out(books)
    accept(books, 5)
    (books.path / "lake.duckdb").unlink()
    assert books.call("rebuild").returncode == 0
    assert doubted(books) == [(20, "AGRO", 3000)]
    assert differences(books, "ACEITA") == [("nfe", 5, "SEM_XML", 200, 0)]


@pytest.mark.slow
def test_one_companys_difference_does_not_stop_anothers_close_or_share_its_reason(books):
    twin = {"system": "protheus", "url": "sqlite:///erp.db", "cnpj": AGRO.cnpj}
    configure(books, {"irma": {**twin, "tie_out": {"revenue_accounts": 31}}}, revenue_accounts=31)
    books.load("fato_faturamento", FIRST, LAST)
    assert len(tie_out(books)) == 6
    refused = books.call("release", "fato_faturamento", "2026-01-05", "--reason", "ICMS")
    assert (refused.returncode, "--difference irma" in refused.stderr) == (2, True)
    for day in (5, 20, 28):
        accept(books, day, "agro")
    assert books.call("close", "2026-01", "--company", "irma").returncode == 1
    assert books.call("close", "2026-01", "--company", "agro").returncode == 0


def test_a_lake_adds_a_tie_out_of_its_own(books):
    books.write("tables/caixa.py", OWN)
    lake_side = (
        "SELECT *, data_emissao AS data, valor_total AS valor FROM {{ gold('fato_faturamento') }}"
    )
    books.write("sql/tie_outs/caixa_lake.sql", lake_side)
    books.write("sql/tie_outs/caixa_witness.sql", "SELECT filial, dia FROM {{ bronze('caixa') }}")
    linted = books.call("lint", "--no-data")
    assert "caixa_witness.sql must also return data, valor" in linted.stdout
    witness = "SELECT filial, dia AS data, valor FROM {{ bronze('caixa') }}"
    books.write("sql/tie_outs/caixa_witness.sql", witness)
    books.write(
        "entrada/agro_protheus_caixa/c.csv",
        "dia;filial;valor\n2026-01-05;01;1200,10\n2026-01-21;01;1,00\n",
    )
    assert tie_out(books) == [
        ("caixa", 20, "OUTRO_VALOR", 2900, 0),
        ("caixa", 21, "OUTRO_VALOR", 0, 1),
    ]


@pytest.mark.slow
def test_the_workbook_gives_each_rejecting_rule_and_each_release(books):
    copy = "INSERT INTO SD2010 SELECT * FROM SD2010 WHERE D2_TOTAL = 40"
    edit_erp(books, f"{copy}; UPDATE SD2010 SET D2_CF = '5102' WHERE D2_TOTAL = 5000")  # A barter.
    release = ("release", "agro_protheus_faturamento", "2026-01-12", "--reason", "Doação")
    assert books.call(*release).returncode == 0
    assert books.call("close", "2026-01").returncode == 0
    book = sheets(books)
    assert ("REJEITADO", "DUPLICATA", -1, -40) in [(line[0], *line[2:]) for line in book["ponte"]]
    assert sum(line[4] for line in book["ponte"][1:-1]) == book["ponte"][-1][4] == 4140
    assert [(line[0], line[5]) for line in book["decisoes"][1:]] == [("DIA LIBERADO", "Doação")]


@pytest.mark.parametrize(
    ("system", "table", "message"),
    [
        ("protheus", "bronze_operacoes_dev.agro_protheus_caixa", "names .* directly"),
        ("arquivo", "{{ bronze('caixa') }}", "No company has all the tables"),
    ],
)
def test_a_tie_out_that_would_never_see_its_witness_is_refused(lake, system, table, message):
    configure(lake).write("tables/caixa.py", OWN.replace("protheus", system))
    lake.write("sql/tie_outs/caixa_lake.sql", "SELECT * FROM {{ gold('fato_faturamento') }}")
    lake.write("sql/tie_outs/caixa_witness.sql", f"SELECT * FROM {table}")
    with pytest.raises(UsageError, match=message):
        tie_outs_of(lake.open().catalog)


@pytest.mark.slow
def test_a_tie_out_that_breaks_no_longer_says_that_it_agrees(books):
    assert tie_out(configure(books, revenue_accounts="310101")) == []
    books.write("sql/tie_outs/receita_witness.sql", "SELECT 1 AS valor")
    broken = books.call("tie-out", *JANUARY)
    assert (broken.returncode, "must also return data" in broken.stderr) == (1, True)
    assert "nothing was compared" in broken.stdout


@pytest.mark.slow
def test_one_note_that_two_tie_outs_miss_is_not_added_up_twice(books):
    edit_erp(books, "UPDATE SD2010 SET D2_TOTAL = 47 WHERE D2_TOTAL = 40")
    tie_out(configure(books, nfe=True, revenue_accounts="310101"))
    entries = report_status(books.open()).entries
    assert [entry.amount for entry in entries if entry.code == "CONFERENCIA"] == [7, 7]
