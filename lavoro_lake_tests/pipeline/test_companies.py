"""Several companies on one ERP."""

import csv
from decimal import Decimal

import pytest

from lavoro_lake.records.attempt import State
from lavoro_lake_tests.lakes import CASES
from lavoro_lake_tests.servers import free_port

pytestmark = pytest.mark.slow

SCRIPT = (CASES / "erp/protheus.sql").read_text(encoding="utf-8")
DAYS = ("2026-03-02", "2026-03-03")
SUMS = (
    "SELECT empresa, CAST(data_emissao AS STRING), SUM(quantidade), SUM(valor_total) "
    "FROM gold_operacoes_dev.fato_faturamento GROUP BY 1, 2 ORDER BY 1, 2"
)


def expected(company):
    with (CASES / "erp/expected.csv").open(encoding="utf-8") as file:
        return [
            (company, row["data_emissao"], Decimal(row["quantidade"]), Decimal(row["valor_total"]))
            for row in csv.DictReader(file)
            if row["sistema"] == "protheus"
        ]


def configure(lake, **futuragro):
    url = "sqlite:///erp.db" if (lake.path / "erp.db").exists() else lake.database("erp", SCRIPT)
    lake.configure(
        companies={
            "desempar": {"system": "protheus", "url": url, "id_suffix": "PROTHEUS"},
            "futuragro": {"system": "protheus", "url": url, "retries": 1, **futuragro},
        }
    )


@pytest.fixture
def unreachable():
    return f"postgresql+psycopg2://leitor:s3gr3d0@127.0.0.1:{free_port()}/erp"


def test_two_companies_each_give_the_known_sums_and_share_no_id(lake):
    configure(lake)
    lake.load("fato_faturamento", *DAYS)
    assert lake.sql(SUMS) == expected("DESEMPAR") + expected("FUTURAGRO")
    for name in ("faturamento_id", "cliente_id", "produto_id", "vendedor_id"):
        companies = (
            "SELECT COUNT(DISTINCT empresa) FROM gold_operacoes_dev.fato_faturamento "
            f"GROUP BY {name}"
        )
        assert set(lake.sql(companies)) == {(1,)}


def test_an_unreachable_company_is_named_and_does_not_stop_the_other(lake, unreachable):
    configure(lake, url=unreachable)
    result = lake.cli("run", "fato_faturamento", "--from", DAYS[0], "--to", DAYS[1])
    assert result.returncode == 1
    assert "The database of futuragro is unreachable" in result.stderr
    assert "Traceback" not in result.stderr
    assert "s3gr3d0" not in result.stdout + result.stderr
    stored = [f for f in lake.path.rglob("*") if f.is_file() and f.name != "lake.yaml"]
    assert not [file for file in stored if b"s3gr3d0" in file.read_bytes()]
    assert lake.sql(
        "SELECT SUM(valor_total) FROM silver_operacoes_dev.desempar_protheus_faturamento"
    ) == [(Decimal("1800.34"),)]
    assert lake.sql(
        "SELECT DISTINCT situacao, empresas_ausentes FROM ctl_dev.publicacao "
        "WHERE tabela = 'fato_faturamento'"
    ) == [("FALHA", "FUTURAGRO")]


def test_gold_is_partial_without_a_company_that_is_not_required(lake, unreachable):
    configure(lake, url=unreachable, required=False, retries=0)
    gold = lake.run("fato_faturamento", *DAYS)["gold", "fato_faturamento", DAYS[0]]
    assert (gold.state, gold.missing_companies) == (State.PARTIAL, ("futuragro",))
    assert lake.sql(SUMS) == expected("DESEMPAR")
