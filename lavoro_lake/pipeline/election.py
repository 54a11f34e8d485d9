"""Keeps a silver key unique across days, whatever order the days are loaded in.

A row that loses to another day's is kept whole beside the table, so that it can take its place
again if that day changes, with no need to build its own day anew.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

from lavoro_lake.model.naming import Relation
from lavoro_lake.pipeline.publishing import Transaction
from lavoro_lake.pipeline.storage import companion, schema_of
from lavoro_lake.quality.audit import RULES
from lavoro_lake.quality.rule_pass import Judged
from lavoro_lake.quality.rules import DUPLICATE
from lavoro_lake.records.attempt import Attempt, Check
from lavoro_lake.records.ledger import Tally
from lavoro_lake.warehouse.interface import Replace


@dataclass(frozen=True)
class Election:
    rows: Relation  # The judged rows, of the staged days and of those restated.
    # How many more rows each day loses to other days than it did; negative if it regains some.
    lost: Mapping[date, Tally] = field(default_factory=dict)
    # For each staged day, the duplicates across days whose amount is not their winner's.
    disagreeing: Mapping[date, int] = field(default_factory=dict)
    # The other days whose rows change, each with the attempt that it had published.
    restated: Mapping[date, Attempt] = field(default_factory=dict)
    attempts: Sequence[Attempt] = ()
    changes: Sequence[Replace] = ()

    def applied(self, attempt: Attempt) -> Attempt:
        lost, ledger = self.lost.get(attempt.day, Tally()), attempt.ledger
        balanced = replace(ledger, valid=ledger.valid - lost, rejected=ledger.rejected + lost)
        checks = (self._told(c, attempt.day) if c.name == RULES else c for c in attempt.checks)
        return replace(attempt, ledger=balanced, checks=tuple(checks))

    def _told(self, check: Check, day: date) -> Check:
        if (lost := self.lost.get(day, Tally()).rows) > 0:
            check = replace(check, facts={**check.facts, "duplicates of other days": lost})
        if day not in self.disagreeing:
            return check
        warning = (
            f"{self.disagreeing[day]} duplicates across days have an amount other than the "
            "winner's; see ctl.rejeitados."
        )
        return replace(check, passed=False, blocking=False, summary=f"{check.summary} {warning}")


def elect(transaction: Transaction, staged: Judged, days: Sequence[date]) -> Election:
    """Set the days about to be published against every other day of the table."""
    table, session, control = transaction.table, transaction.session, transaction.control
    declaration, judged = table.declaration, staged.relation
    if table.is_snapshot or declaration.day in declaration.key:
        return Election(judged)
    schema = schema_of(transaction.lake, table)
    losers = companion(schema, "duplicatas", f"Linhas de {table.id.name} vencidas por outro dia.")
    session.ensure_table(losers)
    scope = {
        "judged": judged,
        "winners": schema.relation,
        "losers": losers.relation,
        "days": days,
        "table": declaration,
        "columns": list(schema.types),
    }
    lost: dict[date, Tally] = {}
    disagreeing: dict[date, int] = {}
    if session.rows(control.sql("contested", rivals=staged.rivals, **scope)):
        flips = session.stage(control.sql("election", **scope))
        for row in session.rows(control.sql("election_totals", flips=flips)):
            if row["flipped"]:
                lost[row["day"]] = Tally(row["total"], Decimal(row["amount"] or 0))
            if row["disagreeing"] and row["day"] in days:
                disagreeing[row["day"]] = row["disagreeing"]
    others = sorted(lost.keys() - set(days))
    if lost:
        query = control.sql("elected", flips=flips, others=others, duplicate=DUPLICATE, **scope)
        judged = session.stage(query)
    every = [*days, *others]
    kept = control.sql("losers", judged=judged, columns=list(schema.types), days=every)
    election = Election(
        judged,
        lost,
        disagreeing,
        changes=[Replace(losers.relation, list(schema.types), kept, schema.day, every)],
    )
    return _with_restated(transaction, election, others) if others else election


def _with_restated(transaction: Transaction, election: Election, days: Sequence[date]) -> Election:
    planner = transaction.planner(days, checks=True)
    restated, attempts = {}, []
    for day in days:
        state = planner.state(transaction.table, day)
        if state is None or state.published is None:
            continue
        restated[day] = state.published
        # Only its rows change: a day that is held or stale stays so.
        rows = replace(state.last, ledger=state.published.ledger, version=transaction.id)
        attempts.append(election.applied(replace(rows, extracted_at=state.published.extracted_at)))
    return replace(election, restated=restated, attempts=attempts)
