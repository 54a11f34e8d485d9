"""What billing reads beside a document's own rows, and lakes that were set up before it did."""

import re
from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest
import sqlalchemy as sa

from lavoro_lake.lake import Run
from lavoro_lake.operations.reconcile.sources import reconcile
from lavoro_lake.pipeline.bronze.database_loads import read_source
from lavoro_lake.tables.protheus.faturamento import SD2
from lavoro_lake_tests.lakes import EARLIER_TEMPLATES
from lavoro_lake_tests.postgres import Postgres
from lavoro_lake_tests.tables.erp_cases import FIRST, SECOND, Erp, billing_script, expected_billing

DAYS = [date.fromisoformat(FIRST), date.fromisoformat(SECOND)]
KEY = "51260311222333000181550020000007011000000017"
EARLIER_SD2 = """
    from decimal import Decimal

    from lavoro_lake.declare import Join, SourceTable
    from lavoro_lake.tables.protheus.system import CONTROL_COLUMNS, STAMP, is_live

    KEY = ["FILIAL", "DOC", "SERIE", "CLIENTE", "LOJA"]
    TEXTS = [*KEY, "ITEM", "COD", "TIPO", "TES", "CF", "EMISSAO"]
    NUMBERS = ["QUANT", "TOTAL", "VALICM", "VALIMP5", "VALIMP6"]
    SD2 = SourceTable(
        system="protheus",
        name="sd2",
        table="SD2{table_suffix}",
        description="Itens das notas de saída.",
        columns={f"D2_{n}": str for n in TEXTS} | {f"D2_{n}": Decimal for n in NUMBERS}
        | CONTROL_COLUMNS,
        optional=[STAMP],
        joins=[
            Join(
                table="SF2{table_suffix}",
                on={f"F2_{name}": f"D2_{name}" for name in KEY},
                where=is_live,
                columns={"F2_DOC": str, "F2_VEND1": str},
            )
        ],
        day="D2_EMISSAO",
        amount="D2_TOTAL",
        branch="D2_FILIAL",
    )
"""
SAP_NOTAS = """
    CREATE TABLE VBRK (MANDT text, VBELN text, FKDAT text, BUKRS text);
    CREATE TABLE J_1BNFDOC (MANDT text, DOCNUM text, CANCEL text);
    CREATE TABLE J_1BNFLIN (MANDT text, DOCNUM text, ITMNUM text, REFTYP text, REFKEY text,
      REFITM text, CFOP text, DOCREF text);
    CREATE TABLE J_1BNFSTX (MANDT text, DOCNUM text, ITMNUM text, TAXGRP text,
      TAXVAL numeric(15, 2), STATTX text);
    INSERT INTO VBRK VALUES ('100', '9', '20260302', 'BR01');
    INSERT INTO J_1BNFDOC VALUES ('100', '2', '');
    INSERT INTO J_1BNFLIN VALUES ('100', '2', '10', 'BI', '9', '10', '1949AA', '1'),
      ('100', '1', '10', 'BI', '8', '10', '5922AA', '0'),
      ('100', '1', '20', 'BI', '8', '20', '5922AA', '0');
    INSERT INTO J_1BNFSTX VALUES
      ('100', '2', '10', 'ICMS', 1, ''), ('100', '2', '10', 'PIS', 2, ''),
      ('100', '2', '10', 'CBS', 4, ''), ('100', '2', '10', 'IBS', 8, NULL),
      ('100', '2', '10', 'IBS', 16, 'X'), ('100', '2', '10', 'ZZZ', 32, ''),
      ('100', '2', '10', 'IPI', 64, ''), ('200', '2', '10', 'ICMS', 128, '');
"""


def read(erp, source, spool, *columns):
    lake = erp.lake.open()
    (table,) = lake.catalog.named(erp.name(source))
    batches = read_source(Run(lake, "test"), table, DAYS, spool).batches()
    return [tuple(row.get(name) for name in columns) for b in batches for row in b.to_pylist()]


def daily(erp):
    sums = f"SUM(quantidade), SUM(valor_total) FROM {erp.silver('faturamento')}"
    return erp.lake.sql(f"SELECT data_emissao, {sums} GROUP BY 1 ORDER BY 1")


def doubts(erp):
    return erp.lake.sql("SELECT * FROM ctl_dev.ressalvas")


def test_a_return_finds_its_key_and_an_original_that_has_its_product_twice(tmp_path):
    erp = Erp(tmp_path, "protheus", billing_script("protheus"))
    erp.lake.database(
        "agro",
        f"""
        INSERT INTO SD2010 (D2_FILIAL, D2_DOC, D2_CLIENTE, D2_LOJA, D2_ITEM, D2_COD, D2_TES, D2_CF)
        VALUES ('01', '000000001', '000001', '01', '03', 'SOJA-01        ', '500', '5910 ');
        CREATE TABLE SF1010 AS SELECT D1_FILIAL F1_FILIAL, D1_DOC F1_DOC, D1_SERIE F1_SERIE,
          D1_FORNECE F1_FORNECE, D1_LOJA F1_LOJA, D1_FORMUL F1_FORMUL, '{KEY}' F1_CHVNFE, D_E_L_E_T_
        FROM SD1010 WHERE D1_DOC = '000000001';
        """,
    )
    found = read(erp, "sd1010", tmp_path, "D1_DOC", "ORIGINAL_CF", "ORIGINAL_TES", "F1_CHVNFE")
    assert sorted(found) == [
        ("000000001", "5102 ", "501", KEY),
        ("000000700", None, None, None),
        ("000000701", "5102 ", "501", None),
    ]


def test_a_grouped_join_of_a_table_that_lacks_a_key_is_empty(tmp_path):
    erp = Erp(tmp_path, "protheus", billing_script("protheus"))
    erp.lake.database("agro", f"CREATE TABLE SF1010 AS SELECT '{KEY}' F1_CHVNFE")
    assert read(erp, "sd1010", tmp_path, "F1_CHVNFE") == [(None,)] * 3


def test_a_notas_taxes_are_added_up_by_kind_in_postgresql(postgresql, tmp_path):
    database = Postgres(postgresql)
    database.sql(SAP_NOTAS)
    erp = Erp(tmp_path, "sap", url=database.url)
    kinds = [f"IMPOSTOS_{kind}" for kind in ("ICMS", "NO_PRECO", "DA_REFORMA", "OUTROS")]
    found = read(erp, "j_1bnflin", tmp_path, "ORIGINAL_CFOP", "J_1BNFSTX_TAXVAL", *kinds)
    assert found == [("5922AA", 64, 1, 3, 12, 32)]


def test_a_grouped_join_reads_only_the_rows_of_the_days_asked_for(postgresql, tmp_path):
    database = Postgres(postgresql)
    database.sql(SAP_NOTAS)
    database.sql("""
        INSERT INTO J_1BNFSTX SELECT '100', n, '10', 'ICMS', 1, '' FROM generate_series(9, 30000) n;
        CREATE INDEX ON J_1BNFSTX (MANDT, DOCNUM, ITMNUM);
        ANALYZE;
    """)
    erp, plans = Erp(tmp_path, "sap", url=database.url), []

    def explain(connection, cursor, statement, parameters, *_):
        if "GROUP BY header" in statement:
            with cursor.connection.cursor() as other:
                other.execute(f"EXPLAIN ANALYZE {statement}", parameters)
                plans.append(str(other.fetchall()))

    sa.event.listen(sa.Engine, "before_cursor_execute", explain)
    try:
        assert read(erp, "j_1bnflin", tmp_path, "IMPOSTOS_ICMS") == [(1,)]
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", explain)
    assert 0 < max(int(n) for n in re.findall(r"rows=(\d+)\S* loops", " ".join(plans))) < 10


def test_business_one_gives_a_deliverys_taxes_and_the_key_of_any_add_on(tmp_path):
    erp = Erp(tmp_path, "sapb1", billing_script("sapb1"), access_key_column="U_Chave")
    erp.lake.database(
        "agro",
        f"""
        CREATE TABLE ODLN AS SELECT *, '{KEY}' U_Chave FROM OINV WHERE DocEntry = 3;
        CREATE TABLE DLN1 AS SELECT * FROM INV1 WHERE DocEntry = 3;
        CREATE TABLE DLN4 (DocEntry INTEGER, LineNum INTEGER, staType INTEGER, RelateType INTEGER,
          TaxSum DECIMAL(19, 6));
        INSERT INTO DLN4 VALUES (3, 0, 1, 1, 1), (3, 0, 1, 3, 2), (3, 0, 2, 1, 4), (3, 0, 3, 1, 8),
          (3, 0, 4, 1, 16);
        CREATE TABLE OSTT AS SELECT DISTINCT staType AbsId, staType NfTaxId FROM DLN4;
        CREATE TABLE ONFT (AbsId INTEGER, Code TEXT);
        INSERT INTO ONFT VALUES (1, 'icms'), (2, 'PIS'), (3, 'IPI');
        """,
    )
    kinds = [f"Delivery_{kind}" for kind in ("ICMS", "Taxes", "OtherTaxes", "UnknownTaxes")]
    assert read(erp, "dln1", tmp_path, "Header_AccessKey", *kinds) == [(KEY, 1, 5, 8, 16)]


@pytest.mark.slow
@pytest.mark.parametrize("system", ["protheus", "sap", "sapb1"])
def test_a_lakes_copy_of_an_earlier_template_still_works(tmp_path, system):
    erp, name = Erp(tmp_path, system, billing_script(system)), f"{system}_faturamento.sql"
    erp.lake.write(f"sql/silver/{name}", (EARLIER_TEMPLATES / "silver" / name).read_bytes())
    erp.run(["faturamento"], FIRST, SECOND)
    assert daily(erp) == expected_billing(system)
    assert not doubts(erp)


def test_a_lakes_copy_of_the_earlier_mapped_template_still_works(tmp_path):
    erp, name = Erp(tmp_path, "hpro", faturamento={}), "mapeado_faturamento.sql"
    erp.lake.write(f"sql/silver/{name}", (EARLIER_TEMPLATES / "silver" / name).read_bytes())
    header = "data_emissao,numero_documento,cliente_id,produto_id,quantidade,valor_total"
    erp.lake.write("entrada/agro_hpro_faturamento/a.csv", f"{header}\n{FIRST},1,C,P,2,30\n")
    erp.run(["faturamento"], FIRST)
    assert erp.rows("faturamento", "valor_total", "numero_nota") == [(30, None)]


@pytest.mark.slow
def test_a_lakes_copy_of_an_earlier_source_works_with_the_shipped_template(tmp_path):
    erp = Erp(tmp_path, "protheus", billing_script("protheus"))
    erp.lake.database("agro", f"UPDATE SF2010 SET F2_CHVNFE = '{KEY}'")
    erp.lake.write("tables/sd2.py", EARLIER_SD2)
    erp.run(["faturamento"], FIRST, SECOND)
    assert daily(erp) == expected_billing("protheus")
    assert not doubts(erp)


@pytest.mark.slow
def test_a_load_from_before_a_column_was_declared_builds_and_agrees(tmp_path, monkeypatch):
    erp = Erp(tmp_path, "protheus", billing_script("protheus"))
    erp.lake.database("agro", f"UPDATE SF2010 SET F2_CHVNFE = '{KEY}'")
    header = replace(SD2.joins[0], columns={"F2_DOC": str, "F2_VEND1": str})
    optional = [name for name in SD2.optional if not name.startswith("F2_")]
    with monkeypatch.context() as earlier:
        declaration = replace(SD2, joins=[header], optional=optional, watch=())
        earlier.setattr("lavoro_lake.tables.protheus.faturamento.SD2", declaration)
        erp.run(["sd2010"], FIRST)
    erp.run(["sd1010", "sf4010", "sa1010", "sb1010", "sa3010"], FIRST)
    erp.run(["faturamento"], FIRST, only=True)
    assert erp.rows("faturamento", "SUM(valor_total)", "MAX(chave_acesso)") == [
        (Decimal("1850.34"), None)
    ]
    erp.run(["sd2010"], SECOND)

    def differing_days():
        lake = erp.lake.open()
        (outcome,) = reconcile(lake, dict.fromkeys(lake.catalog.named(erp.name("sd2010")), DAYS))
        assert not outcome.faults
        return {difference.day for difference in outcome.differences}

    assert differing_days() == set()
    erp.lake.database("agro", "UPDATE SF2010 SET F2_CHVNFE = ''")
    assert differing_days() == {DAYS[1]}
    erp.lake.database("agro", "UPDATE SD2010 SET D2_TOTAL = 1")
    assert differing_days() == set(DAYS)
