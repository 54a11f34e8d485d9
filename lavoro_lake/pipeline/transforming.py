"""Write, audit, publish, for silver and gold: stage the days, judge each, commit the good."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from lavoro_lake.model.anomalies import NOT_DATA, WHOLE_ROW
from lavoro_lake.model.days import now
from lavoro_lake.model.table import AnyTable
from lavoro_lake.model.transforms import Silver
from lavoro_lake.pipeline import balancing, storage
from lavoro_lake.pipeline.election import Election, elect
from lavoro_lake.pipeline.holds import Holds
from lavoro_lake.pipeline.lake import Run
from lavoro_lake.pipeline.measuring import Measuring
from lavoro_lake.pipeline.planner import Gate, Planner
from lavoro_lake.pipeline.publishing import TooLargeError, Transaction, publish
from lavoro_lake.pipeline.staging import Instants, divided, offences_of, stage_days
from lavoro_lake.quality import audit, offences
from lavoro_lake.quality.rule_pass import Judged
from lavoro_lake.quality.rules import DUPLICATE, Rules, rules_of
from lavoro_lake.quality.rules_check import StagedDay, check_rules
from lavoro_lake.records.attempt import Attempt, Check, State
from lavoro_lake.warehouse.interface import Append, Replace


def transform(run: Run, table: AnyTable, days: Sequence[date]) -> Iterator[list[Attempt]]:
    size = run.lake.settings.chunk_days
    for start in range(0, len(days), size):
        yield publish(run, table, days[start : start + size], _build)


def _build(transaction: Transaction, days: Sequence[date]) -> list[Attempt]:
    table = transaction.table
    planner = transaction.planner(days)
    rows = {day: _rows_read(table, day, planner) for day in days}
    if len(parts := divided(transaction.lake, table, rows)) > 1:
        raise TooLargeError(parts)
    gates = {day: planner.gate(table, day) for day in days}
    attempts = {day: _gated(table, day, gate, planner) for day, gate in gates.items()}
    ready = [day for day in days if gates[day].state.is_good]
    if not ready:
        return transaction.commit(list(attempts.values()))
    rules = rules_of(table, transaction.lake.home.environment)
    extracted_at = {day: attempts[day].extracted_at for day in ready}
    judged = stage_days(transaction, planner, rules, extracted_at)
    balances = balancing.balance_checks(transaction, judged.relation, ready)
    for day, ruling in _rulings(transaction, judged, rules, extracted_at).items():
        checks = [ruling, *balances.get(day, [])]
        attempts[day] = _audited(transaction, planner, judged, attempts[day], checks)
    holds = Holds(transaction, ready)
    measuring = Measuring(transaction, planner, holds)
    for day, check in measuring.checks(judged.relation, [attempts[d] for d in ready]).items():
        attempts[day] = replace(attempts[day], checks=(*attempts[day].checks, check))
    attempts |= {day: _decided(transaction, judged, holds.settle(attempts[day])) for day in ready}
    good = [day for day in ready if attempts[day].version]
    silver = isinstance(table.declaration, Silver)
    election = Election(judged.relation)
    if silver and good:
        election = elect(transaction, judged, good)
        if not election.restated.keys().isdisjoint(days):
            first = _hold_first(transaction, judged, measuring, attempts)
            anew = Transaction(transaction.run, transaction.session, table, now())
            return [*first, *_build(anew, good)]
        attempts |= {day: election.applied(attempts[day]) for day in good}
    changes: list[Append | Replace] = [*election.changes, *measuring.changes(attempts)]
    if good:
        scope = {"columns": list(table.columns), "days": [*good, *election.restated]}
        select = transaction.control.sql("valid", judged=election.rows, **scope)
        changes += storage.replacements(transaction, select, [*good, *election.restated])
    if election.lost or any(group.tags for groups in judged.groups.values() for group in groups):
        changes.append(offences_of(transaction, election, ready))
    return transaction.commit([*attempts.values(), *election.attempts], changes)


def _hold_first(
    transaction: Transaction, judged: Judged, measuring: Measuring, attempts: Mapping[date, Attempt]
) -> list[Attempt]:
    """Commit on their own the days that did not pass.

    One of them is about to lose a key from its last good version, and in the same commit its
    doubtful rows would join that version.
    """
    held = [day for day, attempt in attempts.items() if not attempt.version]
    unpublished = {day: replace(attempt, version=None) for day, attempt in attempts.items()}
    offending = offences_of(transaction, Election(judged.relation), held)
    changes = [*measuring.changes(unpublished), offending]
    return transaction.commit([attempts[day] for day in held], changes)


def _rows_read(table: AnyTable, day: date, planner: Planner) -> int:
    read = (planner.published(driver, day) for driver in table.driving)
    return sum(attempt.ledger.valid.rows for attempt in read if attempt)


def _gated(table: AnyTable, day: date, gate: Gate, planner: Planner) -> Attempt:
    """Start a day's record from what its inputs allow."""
    read = [attempt for t in table.daily_inputs if (attempt := planner.published(t, day))]
    extracted_at = max((a.extracted_at for a in read if a.extracted_at), default=None)
    # With nothing to build from, the inputs say why.
    idle = next((a.message for a in read if not extracted_at), "")
    return Attempt(
        table.id,
        day,
        gate.state,
        gate.message or idle,
        inputs=planner.versions(table, day),
        extracted_at=extracted_at,
        missing_amount=gate.missing_amount,
        missing_companies=gate.missing_companies,
    )


def _rulings(
    transaction: Transaction, judged: Judged, rules: Rules, extracted_at: Instants
) -> dict[date, Check]:
    """Give each staged day its `rules` check."""
    lake, table, control = transaction.lake, transaction.table, transaction.control
    examples = offences.examples_of(
        transaction.session, control, table, judged, lake.home.environment
    )
    # A day with nothing extracted had no delivery or no snapshot, which bronze has judged.
    unusual = transaction.unusually_empty(
        {
            day: audit.total(g for g in judged.groups.get(day, ()) if g.is_valid).rows
            for day, instant in extracted_at.items()
            if instant
        }
    )
    return {
        day: check_rules(
            table,
            judged,
            rules.days,
            StagedDay(
                day,
                lake.settings.timezone,
                has_ended=day < lake.today(),
                expects_rows=day in unusual,
                examples=examples.get(day, {}),
                listing=partial(offences.listing, control, transaction.id, day),
            ),
        )
        for day in extracted_at
    }


def _audited(
    transaction: Transaction,
    planner: Planner,
    judged: Judged,
    attempt: Attempt,
    others: list[Check],
) -> Attempt:
    table, day = transaction.table, attempt.day
    declaration = table.declaration
    groups = judged.groups.get(day, ())
    drivers = {t: read for t in table.driving if (read := planner.published(t, day))}
    checks = []
    if isinstance(declaration, Silver):
        checks.append(audit.check_silver_ledger(day, judged, list(drivers.values())))
    elif table.driving:
        checks.append(audit.check_gold_ledger(table, groups, drivers))
    checks += others
    ledger = audit.ledger_of(table, groups, list(drivers.values()))
    return replace(attempt, ledger=ledger, checks=tuple(checks))


def _decided(transaction: Transaction, judged: Judged, attempt: Attempt) -> Attempt:
    """Give a day that is not held its version, and say what it lacks."""
    if attempt.state is State.HELD:
        return attempt
    declaration, groups = transaction.table.declaration, judged.groups.get(attempt.day, ())
    lost = audit.total(g for g in groups if g.reason not in (None, DUPLICATE, *NOT_DATA))
    if isinstance(declaration, Silver) and declaration.exact and lost.rows:
        message = f"{lost.rows} rows worth {lost.amount:.2f} were rejected; see ctl.rejeitados."
        if unknown := audit.total(
            g for g in groups if g.reason in set(WHOLE_ROW) - set(NOT_DATA)
        ).rows:
            message += f" The amount of {unknown} of them could not be read."
        attempt = replace(
            attempt,
            state=State.PARTIAL,
            message=f"{attempt.message} {message}".strip(),
            missing_amount=attempt.missing_amount + lost.amount,
        )
    return replace(attempt, version=_version(transaction, attempt))


def _version(transaction: Transaction, attempt: Attempt) -> str:
    """A snapshot built again to the same result keeps its version: many days may look it up."""
    table = transaction.table
    if not table.is_snapshot:
        return transaction.id
    made_of = (attempt.inputs, attempt.ledger, transaction.lake.catalog.code_version(table))
    return hashlib.sha256(repr(made_of).encode()).hexdigest()[:16]
