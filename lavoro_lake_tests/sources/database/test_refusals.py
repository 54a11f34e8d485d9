"""A refused password or certificate, with a stand-in for the driver that opens no socket."""

from contextlib import nullcontext
from datetime import date
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from lavoro_lake.operations.doctor.command import diagnose
from lavoro_lake.operations.doctor.servers import check_server
from lavoro_lake.operations.reconcile.sources import reconcile
from lavoro_lake.sources.database import connection
from lavoro_lake_tests.sources.database.test_source_values import TABLE, declare

DAY = date(2026, 3, 2)
WRONG_PASSWORD = "ORA-01017: invalid credential or not authorized; logon denied"
ORACLE = "oracle+oracledb://leitor:{}@127.0.0.1/?service_name=erp"


@pytest.fixture
def server(monkeypatch):
    server = SimpleNamespace(says=WRONG_PASSWORD, logins=[])

    def engine(url, _):
        def connect():
            server.logins.append(url.password)
            raise sa.exc.DBAPIError("", None, Exception(server.says))

        dialect = SimpleNamespace(name=url.get_backend_name())
        return SimpleNamespace(url=url, connect=connect, dialect=dialect)

    monkeypatch.setattr(connection, "create_engine", engine)
    return server


def two_companies(lake, password):
    url = ORACLE.format(password)
    other = {"outra": {"system": "loja", "url": url, "schema": "outra"}}
    return declare(lake, url, others=other, retries=3)


def test_oracle_gets_a_wrong_password_once_from_all_runs_and_companies(lake, server):
    def bronze_faults():
        opened = lake.open()
        tables = [*opened.catalog.named(TABLE), *opened.catalog.named("outra_loja_vendas")]
        return [f for each in reconcile(opened, dict.fromkeys(tables, (DAY,))) for f in each.faults]

    two_companies(lake, "segredo-errado")
    assert ["refused the login" in fault for fault in bronze_faults()] == [True, True]
    (attempt,) = lake.run(TABLE, DAY).values()
    assert "run `lavoro doctor nova`" in attempt.message
    assert server.logins == ["segredo-errado"]

    said = "\n".join(map(str, diagnose(lake.open())))
    assert "nova: Oracle is untested" in said
    assert server.logins == ["segredo-errado"] * 2

    two_companies(lake, "outro")
    bronze_faults()
    assert server.logins[2:] == ["outro"]
    assert not [file for file in lake.path.glob("locks/logins/*") if file.stat().st_size]


def test_a_locked_account_is_tried_once_in_each_run_since_it_may_open_by_itself(lake, server):
    server.says = "ORA-28000: The account is locked; login denied."
    two_companies(lake, "certa")
    lake.run(TABLE, DAY)
    lake.run(TABLE, DAY)
    assert len(server.logins) == 2


@pytest.mark.parametrize(
    "cause",
    [
        "SSL Provider: [error:0A000086:SSL routines::certificate verify failed:self-signed",
        "SSL Provider: The certificate chain was issued by an authority that is not trusted.",
    ],
)
def test_an_untrusted_certificate_gets_the_safe_remedy_first(lake, server, cause):
    server.says = f"[08001] [Microsoft][ODBC Driver 18 for SQL Server]{cause}"
    declare(lake, "mssql+pyodbc://leitor:segredo@127.0.0.1/erp", retries=3)
    (attempt,) = lake.run(TABLE, DAY).values()
    assert len(server.logins) == 1
    for said in (attempt.message, str(list(diagnose(lake.open()))[-1])):
        assert said.index("Give SQL Server a certificate") < said.index("TrustServerCertificate")


@pytest.mark.parametrize(
    "cause",
    [
        "[01000] [unixODBC][Driver Manager]Can't open lib 'ODBC Driver 18 for SQL Server'",
        "[IM002] [unixODBC][Driver Manager]Data source name not found and no default driver",
    ],
)
def test_a_missing_odbc_driver_is_not_taken_for_a_server_that_is_down(lake, server, cause):
    server.says = cause
    declare(lake, "mssql+pyodbc://leitor:segredo@127.0.0.1/erp", retries=3)
    (attempt,) = lake.run(TABLE, DAY).values()
    assert len(server.logins) == 1
    for said in (attempt.message, str(list(diagnose(lake.open()))[-1])):
        assert "Install Microsoft's msodbcsql18" in said


@pytest.mark.parametrize(("is_on", "levels"), [(True, ["ok"]), (False, ["ok", "note"])])
def test_doctor_asks_sql_server_whether_readers_block_writers(is_on, levels):
    with sa.create_engine("sqlite://").connect() as server:
        server.connection.driver_connection.create_function("DB_ID", 0, lambda: 5)
        server.exec_driver_sql("ATTACH ':memory:' AS sys")
        server.exec_driver_sql(
            f"CREATE TABLE sys.databases AS SELECT 1 AS database_id, {not is_on} AS "
            f"is_read_committed_snapshot_on UNION SELECT 5, {is_on}"
        )
        database = SimpleNamespace(kind="mssql", connect=lambda: nullcontext(server))
        assert [level for level, _ in check_server(database)] == levels
