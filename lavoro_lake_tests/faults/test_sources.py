"""An ERP that is cut off, or changes, while it is read."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from lavoro_lake.pipeline.guards.other_database import _address
from lavoro_lake.records.files.baseline import update_baseline
from lavoro_lake.sources.database.spool import Spool
from lavoro_lake_tests.faults import invariants
from lavoro_lake_tests.faults.conftest import SEED
from lavoro_lake_tests.faults.processes import lavoro, succeed
from lavoro_lake_tests.faults.scenarios import Scenarios
from lavoro_lake_tests.faults.sight import look
from lavoro_lake_tests.faults.world import B_SALES, D28, G_ORDERS, G_SALES
from lavoro_lake_tests.postgres import Postgres

pytestmark = pytest.mark.faults

MIDDLE = b"30000005"  # The id of a sale halfway through the rows.


@pytest.fixture(scope="module")
def erp(postgresql):
    return Postgres(postgresql)


@pytest.fixture(scope="module")
def on_postgresql(erp, tmp_path_factory):
    return Scenarios(tmp_path_factory.mktemp("postgresql"), SEED, erp)


@contextmanager
def relayed(erp, halfway):
    """Give the ERP at another port. Amid its rows, `halfway` says whether to go on."""
    url = sa.make_url(erp.url)

    def upstream(client, server):
        with suppress(OSError):
            while sent := client.recv(65536):
                server.sendall(sent)
            server.shutdown(socket.SHUT_WR)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection((url.host, url.port)) as server:
                threading.Thread(target=upstream, args=(self.request, server), daemon=True).start()
                while reply := server.recv(65536):
                    head, middle, tail = reply.partition(MIDDLE)
                    self.request.sendall(head)
                    if middle and not halfway():
                        self.request.shutdown(socket.SHUT_RDWR)
                        return
                    self.request.sendall(middle + tail)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield SimpleNamespace(url=str(url.set(port=relay.server_address[1])), sql=erp.sql)
        finally:
            relay.shutdown()


def repriced(world):
    """Give the world with other amounts on the days of the backfill."""
    sales = [s if s.day == D28 else s._replace(amount=s.amount + 1) for s in world.sales]
    return replace(world, sales=sales)


def know_the_address(folder):
    """Spare the relay's port the comparison that a new address gets before any load."""
    lake = folder.open()
    (table,) = lake.catalog.named("bronze.nova_loja_vendas")
    update_baseline(lake.bronze, {"database nova": _address(table.owner, table)}, "test")


@pytest.mark.parametrize("address", ["known", "new"])
def test_a_connection_cut_each_time_fails_its_days_and_one_cut_once_is_not_noticed(
    on_postgresql, erp, tmp_path, address
):
    scenario, goes_on = on_postgresql.again, [False] * 5  # A run tries four times.
    lake = scenario.copy_to(tmp_path / "lake")
    with relayed(erp, lambda: goes_on.pop() if goes_on else True) as relay:
        on_postgresql.after.set_up(lake, relay)
        if address == "known":
            know_the_address(lake)
        result, sight = lavoro(lake, *scenario.command), look(lake)
        assert (result.returncode, goes_on) == (1, [False])
        assert "The database of nova stopped answering" in result.stderr
        assert "Traceback" not in result.stderr
        old, new = scenario.versions
        assert [sight.days(t) for t in (B_SALES, G_SALES)] == [old[B_SALES], old[G_SALES]]
        assert sight.days(G_ORDERS) == new[G_ORDERS]  # The other company goes on.
        know_the_address(lake)
        assert not scenario.judge(lake)
        assert not goes_on


def test_rows_that_change_in_postgresql_meanwhile_give_one_moment(on_postgresql, erp, tmp_path):
    scenario, earlier = on_postgresql.again, repriced(on_postgresql.after)
    lake = scenario.copy_to(tmp_path / "lake")

    def change():
        erp.sql(on_postgresql.after.erp_script())
        return True

    with relayed(erp, change) as relay:
        earlier.set_up(lake, relay)
        know_the_address(lake)
        succeed(lake, *scenario.command)
        assert not list(invariants.whole(look(lake), [earlier.expected()]))
        assert not replace(scenario, versions=[earlier.expected(), *scenario.versions]).judge(lake)


def _change_after_the_first_rows(change):
    add, pending = Spool.add, [change]

    def adding(spool, part):
        add(spool, part)
        if pending and "valor" in part.column_names:
            pending.pop()()

    Spool.add = adding


def test_rows_that_change_in_a_database_with_no_snapshot_are_read_again(scenarios, tmp_path):
    lake = scenarios.again.copy_to(tmp_path / "lake")
    repriced(scenarios.after).set_up(lake)
    change = partial(lake.database, "erp", scenarios.after.erp_script())
    prepare = [partial(_change_after_the_first_rows, change)]
    assert "trying again" in succeed(lake, *scenarios.again.command, prepare=prepare).stderr
    assert not scenarios.again.judge_end(look(lake))
