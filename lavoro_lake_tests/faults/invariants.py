"""What must hold after any fault. Each function yields the ways in which it does not."""

import json
from collections import Counter
from typing import NamedTuple

from lavoro_lake_tests.faults.sight import RECORDS
from lavoro_lake_tests.faults.world import INPUTS, S_ORDERS, TABLES

WHOLE = "a reader sees every day whole"
SAME = "a rerun gives the same tables"
BALANCED = "the ledger balances"
TRUSTED = "no day is trusted against its records"
UNCHANGED = "no bronze file has changed"
FREE = "nothing stays locked or running"

_ENDED = {"SUCCESS", "FAILURE", "CANCELED"}


class Breach(NamedTuple):
    invariant: str
    detail: str

    def __str__(self):
        return f"NOT TRUE: {self.invariant}. {self.detail}"


def whole(sight, versions):
    """Each day has exactly the rows of one of these versions of the tables."""
    if sight.refusal:
        yield Breach(WHOLE, f"A reader is refused: {sight.refusal}")
        return
    for table in TABLES:
        seen = sight.days(table)
        for day in {*seen, *(day for version in versions for day in version.get(table, ()))}:
            rows = seen.get(day, [])
            if all(rows != version.get(table, {}).get(day, []) for version in versions):
                yield Breach(WHOLE, f"{table} has {len(rows)} rows on {day}, of no one version.")
    keys = Counter(row["pedido_id"] for row in sight.rows[S_ORDERS])
    if repeated := [key for key, times in keys.items() if times > 1]:
        yield Breach(WHOLE, f"{S_ORDERS} shows {repeated} on two days.")


def same(sight, expected, undisturbed, ignoring):
    """The tables are the generator's, and in every other column those of an undisturbed run."""
    for table in TABLES:
        seen = sight.days(table)
        days = {*seen, *expected[table]}
        if wrong := [str(day) for day in days if seen.get(day) != expected[table].get(day)]:
            yield Breach(SAME, f"{table} is not what its sources imply on {sorted(wrong)}.")
    for table in (*TABLES, *(("ctl", name) for name in RECORDS)):
        ours, theirs = (Counter(each.content(table, ignoring)) for each in (sight, undisturbed))
        for rows, what in ((ours - theirs, "has too many"), (theirs - ours, "lacks")):
            if rows:
                yield Breach(SAME, f"{table} {what}: {rows.total()} rows, as {next(iter(rows))}.")


def balanced(sight, *, settled):
    """Each day's record adds up, and is of the rows that a reader finds.

    Until the work is `settled`, a layer may still be a version behind the one that it reads.
    """
    attempts = {(r["execucao_id"], r["data_particao"]): r for r in sight.rows["ctl", "execucao"]}
    records = {
        ((row["camada"], row["tabela"]), row["data_particao"]): attempts[key]
        for row in sight.rows["ctl", "publicacao"]
        if (key := (row["execucao_id"], row["data_particao"])) in attempts
    }
    for table, shape in TABLES.items():
        if not shape.day:
            continue
        seen = sight.days(table)
        for day in {*seen, *(day for own, day in records if own == table)}:
            if (table, day) not in records:
                yield Breach(BALANCED, f"{table} has rows on {day}, and no record of them.")
                continue
            source = records.get((shape.source, day), {}) if settled and shape.source else None
            for what, said, found in _sums(sight, table, day, records[table, day], source):
                if said != found:
                    yield Breach(BALANCED, f"{table} {day}: {what} are {said}, against {found}.")


def _sums(sight, table, day, record, source):
    shape, rows = TABLES[table], sight.days(table).get(day, [])
    yield "valid rows", record["linhas_validas"], len(rows)
    if shape.amount:
        amounts = (row[shape.columns.index(shape.amount)] for row in rows)
        yield "valid amounts", record["valor_valido"], sum(amounts)
    rejected = [
        row
        for row in sight.rows["ctl", "rejeitados"]
        if (row["camada"], row["tabela"], row["data_particao"]) == (*table, day)
    ]
    yield "rejected rows", record["linhas_rejeitadas"], len(rejected)
    if table[0] != "gold":  # Gold may group its rows.
        parts = (record[f"linhas_{kind}"] for kind in ("validas", "rejeitadas", "filtradas"))
        yield "source rows", record["linhas_origem"], sum(parts)
    if source is not None:
        yield "the rows read", record["linhas_origem"], source.get("linhas_validas")


def rightly_trusted(sight):
    """ctl.publicacao trusts no day that the raw records speak against, here or upstream."""
    for row in sight.rows["ctl", "publicacao"]:
        table, day = (row["camada"], row["tabela"]), row["data_particao"]
        for objection in _objections(sight, table, day) if row["confiavel_flag"] else ():
            yield Breach(TRUSTED, f"{table} is trusted on {day}, but {objection}.")


def _objections(sight, table, day):
    attempts = _records(sight, "execucao", table, day)
    last = max(attempts, key=lambda row: row["sequencia"], default=None)
    if last is None or last["situacao"] != "PUBLICADA":
        yield f"the last attempt of {table} is {last and last['situacao']}"
        return
    for finding in json.loads(last["achados"] or "[]"):
        if finding["situacao"] == "ABERTO":
            yield f"{table} has the finding {finding['codigo']}"
    comparisons = _records(sight, "diferencas", table, day)
    found = max(comparisons, key=lambda row: row["verificada_em"], default=None)
    differs = found and found["tipo"] not in ("DESFEITA", "NAO_CARREGADO")
    if differs and found["extraida_em"] == last["extraction_timestamp"]:
        yield f"{table} still shows the load that was found to differ from its source"
    if source := INPUTS.get(table):
        yield from _objections(sight, source, day)
        versions = {r["sequencia"]: r["versao"] for r in _records(sight, "execucao", source, day)}
        if versions and str(versions[max(versions)]) not in last["entradas"]:
            yield f"{table} was not built from the latest version of {source}"


def _records(sight, name, table, day):
    rows = sight.rows["ctl", name]
    return [r for r in rows if (r["camada"], r["tabela"], r["data_particao"]) == (*table, day)]


def unchanged(earlier, later):
    for name, file in earlier.files.items():
        if later.files.get(name) != file:
            yield Breach(UNCHANGED, f"{name} is {'another' if name in later.files else 'gone'}.")


def unlocked(sight):
    if sight.locked:
        yield Breach(FREE, f"Still held: {sight.locked}.")


def ended(sight):
    if set(sight.runs) - _ENDED:
        yield Breach(FREE, f"Dagster's runs are {sight.runs}.")
