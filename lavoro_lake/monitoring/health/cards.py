"""Each cause of an untrusted day, as the page tells it: in Portuguese, with what to do."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from lavoro_lake.model import portuguese as pt
from lavoro_lake.model.doubts import UNUSUAL, DoubtCode
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.phrases import command
from lavoro_lake.model.table import AnyTable
from lavoro_lake.monitoring.health.status_icons import ICONS, StatusIcon
from lavoro_lake.quality.volume.check import SeriesDetails
from lavoro_lake.quality.volume.types import Measure
from lavoro_lake.records.attempt import State
from lavoro_lake.status.causes import Cause, names_for

_MEASURES = {Measure.ROWS: ", em linhas", Measure.AMOUNT: ", em valor"}


@dataclass(frozen=True)
class Step:
    text: str
    command: str = ""


@dataclass(frozen=True)
class Card:
    icon: StatusIcon
    tables: Sequence[AnyTable]
    days: Sequence[date]
    reaches: Sequence[AnyTable]  # In gold.
    is_pressing: bool  # An unusual volume that is over can wait.
    title: str
    figures: Sequence[str]
    steps: Sequence[Step]
    technical: Sequence[str]  # The records' own messages, which are in English.


def cards_of(causes: Iterable[Cause], day: date) -> list[Card]:
    """Leave out later days. List the causes of `day` first, then the worst, then the latest."""
    cards = [_card(cause, day) for cause in causes if cause.days[0] <= day]
    return sorted(cards, key=lambda c: (day in c.days, c.icon.severity, c.days[-1]), reverse=True)


def _card(cause: Cause, day: date) -> Card:
    icon = ICONS[cause.code]
    is_judged = cause.code != DoubtCode.TIE_OUT and any(cause.release_commands)
    from_checks = cause.code in tuple(State) or is_judged
    return Card(
        icon,
        cause.tables,
        cause.days,
        [table for table in {**cause.origins, **cause.reaches} if table.id.layer is Layer.GOLD],
        cause.code != DoubtCode.UNUSUAL_VOLUME or day in cause.days,
        icon.title.format(_who(cause.tables)),
        _figures(cause),
        _steps(cause),
        [cause.message] if from_checks and cause.message else [],
    )


def _who(tables: Sequence[AnyTable]) -> str:
    if len(tables) == 1:
        return tables[0].id.name
    companies = {table.company.name.upper() if table.company else "" for table in tables}
    owner = companies.pop() if len(companies) == 1 else ""
    return f"{len(tables)} tabelas de {owner}".removesuffix(" de ")


def _figures(cause: Cause) -> list[str]:
    if cause.code == State.PARTIAL:
        absent = sorted({name.upper() for a in cause.attempts for name in a.missing_companies})
        return [
            *([f"Ficaram de fora {pt.money(cause.amount)}."] if cause.amount else []),
            *([f"Empresas que faltam: {pt.listing(absent)}."] if absent else []),
        ]
    if cause.code != State.HELD:
        latest = {doubt.cause: doubt.day for doubt in cause.doubts}
        found = [f"{pt.day(day)}: {text}" for text, day in latest.items()][-3:]
        return found + ([f"Valor em dúvida: {pt.money(cause.amount)}."] if cause.amount else [])
    found = []
    for attempt in cause.attempts[-3:]:
        for check in (check for check in attempt.checks if check.holds):
            day = pt.day(attempt.day)
            if series := check.details.read_as(SeriesDetails):
                branch = "" if series.branch is None else f", filial {series.branch}"
                found.append(f"{day}{branch}{_MEASURES[series.measure]}: {series.reason}")
            elif check.findings:
                found += [f"{day}: {finding.cause}" for finding in check.findings[:3]]
            else:
                found.append(f"{day}: Não passou na verificação {check.name}.")
    return found


def _steps(cause: Cause) -> list[Step]:
    reload, release = cause.reload_command, next(reversed(cause.release_commands), "")
    fix = Step("Corrija na origem o que o detalhe técnico aponta, e carregue de novo:", reload)
    match cause.code:
        case State.FAILED:
            return [
                Step(
                    "Veja a causa no detalhe técnico, e teste o acesso às origens:", "lavoro doctor"
                ),
                Step("Corrigida a causa, carregue de novo:", reload),
            ]
        case code if release and code in (State.HELD, *UNUSUAL):
            return [
                Step(
                    "Confira o dia na origem. Se estava errado ou incompleto, carregue de novo:",
                    reload,
                ),
                Step("Se o movimento foi mesmo esse, libere o dia:", release),
            ]
        case DoubtCode.DIFFERS:
            repair = command("reconcile", names_for(cause.tables), cause.days, "--repair")
            return [Step("Traga as mudanças:", repair)]
        case DoubtCode.TIE_OUT:
            return [
                Step("Corrija o lado errado, carregue, e confira de novo:", cause.tie_out_command),
                Step("Se a diferença tem explicação, aceite-a:", release),
            ]
        case DoubtCode.UNREADABLE_FILE if cause.is_of_unread_parts:
            resend = (
                "Envie o arquivo corrigido com o mesmo nome, ou faça o ajuste que o detalhe "
                "técnico indica, e carregue de novo:"
            )
            return [
                Step(resend, reload),
                Step("Se os números carregados estão certos, libere os dias:", release),
            ]
        case DoubtCode.UNREADABLE_FILE:
            return [fix, Step("Se o arquivo não tem linhas desses dias, libere-os:", release)]
        case DoubtCode.SCHEMA_CHANGED:
            accept = f"lavoro schema {cause.tables[0].id} --accept"
            return [
                fix,
                Step("Se a mudança veio para ficar, aceite-a:", accept),
                Step("Para aceitar só esses dias:", release),
            ]
        case DoubtCode.UNVERIFIED_RULE:
            return [
                Step("Faça o ajuste que o detalhe técnico indica, e veja o efeito:", "lavoro plan"),
                Step("Se está certo, publique:", 'lavoro apply --reason "..."'),
                Step("Se os números já estão certos como estão, libere os dias:", release),
            ]
        case DoubtCode.OTHER_LOGIC:
            return [
                Step("Veja o que a nova regra muda nos dias já publicados:", "lavoro plan"),
                Step("Se está certo, publique:", 'lavoro apply --reason "..."'),
            ]
        case State.HELD | State.PARTIAL:
            return [fix]
    return [Step("Se não há uma carga em andamento, rode:", reload)]
