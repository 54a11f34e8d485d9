"""Writes alerts as plain text, so that text from the data is never rendered as markup."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from lavoro_lake.catalog.home import Home
from lavoro_lake.model import portuguese as pt
from lavoro_lake.model.incident import Incident, IncidentKind, Level
from lavoro_lake.quality.privacy import scrub
from lavoro_lake.records.ctl.alerts import AlertEvent, Event

# A channel with more alerts than this at once gets one summary instead.
MAX_SEPARATE_MESSAGES = 3
_LONGEST_LINE = 600
_CREDENTIALS = re.compile(r"(?<=://)[^\s/]+@")
_EVENT_TEXTS = {
    Event.ESCALATED: "Este alerta continua aberto, e agora é crítico.",
    Event.WIDENED: "Este alerta continua aberto, e o problema cresceu.",
    Event.RESOLVED: "O problema abaixo não é mais observado.",
    Event.LAPSED: "Ninguém corrigiu nem aceitou os dias abaixo, que deixam de ser acompanhados.",
}


@dataclass(frozen=True)
class Message:
    title: str
    body: str
    entries: Sequence[AlertEvent]


def redact_incident(incident: Incident) -> Incident:
    """Mask personal data and credentials, and make each text a single printable line."""
    return incident.model_copy(
        update={
            "symptom": _line(incident.symptom),
            "details": tuple(map(_line, incident.details)),
            "steps": tuple(map(_line, incident.steps)),
            "scope": frozenset(map(_line, incident.scope)),
        }
    )


def messages_for(entries: Sequence[AlertEvent], home: Home) -> list[Message]:
    """Write the messages that one channel gets for these entries."""
    if len(entries) <= MAX_SEPARATE_MESSAGES:
        return [
            Message(f"{_tag([entry], home)} {entry.incident.symptom}", _body(entry, home), [entry])
            for entry in entries
        ]
    urgent_first = sorted(entries, key=lambda e: (e.event.closes, not _is_critical(e)))
    shown, rest = urgent_first[:10], urgent_first[10:]
    parts = [f"{_tag([entry], home)} {_body(entry, home)}" for entry in shown]
    if rest:
        parts.append(
            "\n".join(pt.at_most([f"{_tag([e], home)} {e.incident.symptom}" for e in rest], 40))
        )
        parts.append("Todos estão em lavoro status e em ctl.alertas.")
    title = f"{_tag(entries, home)} {len(entries)} alertas do Data Lake"
    return [Message(title, "\n\n----\n\n".join(parts), entries)]


def link(incident: Incident, home: Home) -> str:
    address = home.settings.alerts.ui_address.rstrip("/")
    if incident.kind is IncidentKind.MISSED_LOAD or not incident.tables:
        return f"{address}/runs"
    day = f"?view=partitions&partition={max(incident.days)}" if incident.days else ""
    return f"{address}/assets/{quote('/'.join(incident.tables[0]))}{day}"


def _check_link(incident: Incident, home: Home) -> str:
    """The partition of a day that was never published shows its cause only after two clicks."""
    return f"{link(incident, home).partition('?')[0]}?view=checks&checkDetail=trusted"


def _body(entry: AlertEvent, home: Home) -> str:
    incident, is_open = entry.incident, not entry.event.closes
    relations = [table.relation(home.environment) for table in incident.tables]
    # Gold first, since that is what people read.
    relations.sort(key=lambda relation: not relation.dataset.startswith("gold"))
    tables = pt.at_most([str(relation) for relation in relations], 25)
    steps = [f"{number}. {step}" for number, step in enumerate(incident.steps, 1)]
    when = pt.instant(entry.at, home.settings.timezone)
    has_days = is_open and incident.days and incident.kind is not IncidentKind.MISSED_LOAD
    paragraphs = [
        [_EVENT_TEXTS.get(entry.event, "")],
        [f"{incident.symptom}."],
        [f"Mas há outro alerta aberto sobre estes dados: {entry.detail}."] if entry.detail else [],
        [f"- {detail}" for detail in incident.details if is_open],
        ["Tabelas afetadas:", *(f"- {table}" for table in tables)] if tables else [],
        ["O que fazer:", *steps] if steps and is_open else [],
        [
            f"Dagster: {link(incident, home)}",
            *([f"Causa e próximo passo: {_check_link(incident, home)}"] if has_days else []),
            f"Procedimento: docs/alerts.md, {incident.kind.name.lower()}",
            f"Alerta {entry.alert_id}, {when}",
        ],
    ]
    return "\n\n".join(filter(None, map("\n".join, paragraphs)))


def _tag(entries: Sequence[AlertEvent], home: Home) -> str:
    if any(map(_is_critical, entries)):
        word = "CRÍTICO"
    elif any(not entry.event.closes for entry in entries):
        word = "ALERTA"
    else:
        all_clear = all(e.event is Event.RESOLVED and not e.detail for e in entries)
        word = "RESOLVIDO" if all_clear else "ENCERRADO"
    return f"[{word}]" if home.environment == "prd" else f"[{word}] [{home.environment}]"


def _is_critical(entry: AlertEvent) -> bool:
    return entry.incident.level is Level.CRITICAL and not entry.event.closes


def _line(text: str) -> str:
    printable = "".join(char if char.isprintable() else " " for char in text)
    # Cut last, or half a CPF would get through.
    line = scrub(_CREDENTIALS.sub("", " ".join(printable.split())))
    return line if len(line) <= _LONGEST_LINE else f"{line[: _LONGEST_LINE - 1]}…"
