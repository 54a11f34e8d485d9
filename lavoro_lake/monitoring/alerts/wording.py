"""The text of each kind of incident: the symptom, the figures and the next steps."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from lavoro_lake.model import portuguese as pt
from lavoro_lake.model.incident import IncidentKind
from lavoro_lake.model.phrases import command
from lavoro_lake.model.table import AnyTable
from lavoro_lake.monitoring.alerts.symptoms import Symptom
from lavoro_lake.quality.days.closed_month import changes_since_close
from lavoro_lake.quality.days.vanished_rows import VANISHED
from lavoro_lake.quality.schema.drift import SchemaDetails
from lavoro_lake.quality.volume.check import SeriesDetails
from lavoro_lake.quality.volume.types import Measure
from lavoro_lake.records.drift import Issue, Severity

_DAYS_SHOWN = 3
_BRANCHES_SHOWN = 50
_TABLES_NAMED = 5
_HELD = "Até lá, quem lê vê a última versão boa do dia, ou nenhuma."


@dataclass(frozen=True)
class IncidentText:
    symptom: str
    details: Sequence[str]
    steps: Sequence[str]
    scope: Collection[str] = ()


def text_for(symptoms: Sequence[Symptom]) -> IncidentText:
    """Describe the symptoms of one incident, which come in the order of their days."""
    return _WRITERS[symptoms[0].kind](symptoms)


def _failed(symptoms: Sequence[Symptom]) -> IncidentText:
    tables = _tables(symptoms)
    name = tables[0].job if len(tables) > 1 else tables[0].id
    return IncidentText(
        f"Faltam os dados de {_subject_name(symptoms)} de {pt.days(_days(symptoms))}",
        ["A carga falhou, e nada dela foi publicado.", *_causes(symptoms)],
        [
            "Corrija a causa; lavoro doctor testa o acesso a cada origem.",
            "Carregue de novo, ou espere a próxima carga diária: "
            + command("run", [name], _days(symptoms)),
        ],
        scope=[str(table.id) for table in tables],
    )


def _held(symptoms: Sequence[Symptom]) -> IncidentText:
    table = symptoms[0].table
    return IncidentText(
        f"{table.id} não publicou {pt.days(_days(symptoms))}: os números não passaram na "
        "conferência",
        _causes(symptoms),
        [
            "Veja na UI a verificação que reprovou o dia.",
            f"Corrija a origem ou a regra, e carregue de novo: {_reload(symptoms)}",
            _HELD,
        ],
    )


def _partial(symptoms: Sequence[Symptom]) -> IncidentText:
    amount = sum((symptom.attempt.missing_amount for symptom in symptoms), Decimal(0))
    companies = sorted({name.upper() for s in symptoms for name in s.attempt.missing_companies})
    details = [f"Valor que ficou de fora: {pt.money(amount)}."] if amount else []
    details += [f"Empresas que faltam: {pt.listing(companies)}."] if companies else []
    tables = _tables(symptoms)
    return IncidentText(
        f"Os números de {_subject_name(symptoms)} estão incompletos em {pt.days(_days(symptoms))}",
        [*details, *_causes(symptoms)],
        [
            "Veja o que falta com lavoro status; as linhas recusadas estão em ctl.rejeitados.",
            f"Corrija a origem, e carregue de novo: {_reload(symptoms)}",
        ],
        scope=[str(table.id) for table in tables],
    )


def _drop(symptoms: Sequence[Symptom]) -> IncidentText:
    table, days = symptoms[0].table, _days(symptoms)
    held = [symptom.attempt.day for symptom in symptoms if symptom.blocks]
    if symptoms[0].check and symptoms[0].check.name == VANISHED:
        return _vanished(symptoms)
    state = (
        f"Publicação suspensa em {pt.days(held)}. O dia é publicado sozinho quando os dados chegam."
        if held
        else "Os dias foram publicados assim."
    )
    return IncidentText(
        f"{table.id} tem menos movimento que o habitual em {pt.days(days)}",
        [state, *_figures(symptoms), *_branch_figures(symptoms)],
        [
            f"Compare com a origem: {command('reconcile', [table], days)}",
            "Se a origem também está incompleta, avise quem cuida dela.",
            f"Se a queda é real, libere: {_release(symptoms)}",
        ],
        scope=["held"] if held else [],
    )


def _vanished(symptoms: Sequence[Symptom]) -> IncidentText:
    table, days = symptoms[0].table, _days(symptoms)
    return IncidentText(
        f"Linhas já publicadas de {pt.days(days)} sumiram da origem de {table.id}",
        ["Quem lê continua vendo a carga anterior, que é a referência.", *_figures(symptoms)],
        [
            "Descubra se a origem expurgou dados antigos, ou se um arquivo veio pela metade.",
            f"Se as linhas voltarem, carregue de novo: {_reload(symptoms)}",
            f"Só se elas devem mesmo sair do lake, libere: {_release(symptoms)}",
        ],
    )


def _spike(symptoms: Sequence[Symptom]) -> IncidentText:
    table, days = symptoms[0].table, _days(symptoms)
    return IncidentText(
        f"{table.id} tem mais movimento que o habitual em {pt.days(days)}",
        ["Uma alta costuma ser duplicação.", *_figures(symptoms), *_branch_figures(symptoms)],
        [
            "Procure na origem documentos lançados duas vezes, ou um arquivo reenviado com outro "
            "nome.",
            f"Se a alta é real, aceite: {_release(symptoms)}",
        ],
    )


def _unusual_values(symptoms: Sequence[Symptom]) -> IncidentText:
    table, days = symptoms[0].table, _days(symptoms)
    held = [symptom.attempt.day for symptom in symptoms if symptom.blocks]
    state = f"Publicação suspensa em {pt.days(held)}." if held else "Publicado com ressalva."
    return IncidentText(
        f"Os valores de {table.id} fugiram do habitual em {pt.days(days)}",
        [state, *_findings(symptoms)],
        [
            f"Confira o dia na origem. Se veio errado, corrija e carregue: {_reload(symptoms)}",
            f"Se os dados estão certos, libere: {_release(symptoms)}",
        ],
        scope=[*(["held"] if held else []), *(f.key for s in symptoms for f in s.findings[:1])],
    )


def _restated(symptoms: Sequence[Symptom]) -> IncidentText:
    table, days = symptoms[0].table, _days(symptoms)
    return IncidentText(
        f"Os números já publicados de {table.id} mudaram em {pt.days(days)}",
        _findings(symptoms),
        [
            f"Se um arquivo ou uma origem veio errado, corrija e carregue: {_reload(symptoms)}",
            f"Se a mudança está certa, avise quem usou esses dias, e libere: {_release(symptoms)}",
        ],
        scope=[str(day) for day in days],
    )


def _findings(symptoms: Sequence[Symptom]) -> list[str]:
    latest = symptoms[::-1]
    return pt.at_most(
        [f"{pt.day(s.attempt.day)}: {f.cause}" for s in latest for f in s.findings[:3]]
    )


def _silent_branches(symptoms: Sequence[Symptom]) -> IncidentText:
    table, days = symptoms[0].table, _days(symptoms)
    names = sorted({str(each.branch) for symptom in symptoms for each in symptom.branch_series})
    which = pt.listing(names, 3)
    return IncidentText(
        f"Falta movimento {'da filial' if len(names) == 1 else 'das filiais'} {which} em "
        f"{table.id}, em {pt.days(days)}",
        ["Os dias foram publicados assim.", *_branch_figures(symptoms)],
        [
            "Confirme com cada filial se ela operou, e se os seus dados chegam à origem.",
            f"Compare com a origem: {command('reconcile', [table], days)}",
            f"Se ela não operou, aceite: {_release(symptoms)}",
        ],
        scope=names,
    )


def _drift(symptoms: Sequence[Symptom]) -> IncidentText:
    table = symptoms[0].table
    broken = [symptom.attempt.day for symptom in symptoms if symptom.blocks]
    details = (s.check.details.read_as(SchemaDetails) for s in symptoms if s.check)
    drift = [d for each in details if each for d in each.drift if d.severity is not Severity.INFO]
    columns = sorted({d.column for d in drift if d.column and d.issue is not Issue.FAILED_CAST})
    effect = f"faltam os dados de {pt.days(broken)}" if broken else "há colunas a conferir"
    return IncidentText(
        f"A origem de {table.id} mudou de formato, e {effect}",
        [*([f"Colunas: {pt.listing(columns)}."] if columns else []), *_causes(symptoms)],
        [
            f"Veja o que mudou em ctl.schema_audits, ou com lavoro schema {table.id}",
            "Restaure a origem, ou adapte a declaração da tabela.",
            f"Carregue de novo: {_reload(symptoms)}",
        ],
        scope=columns,
    )


def _closed_month(symptoms: Sequence[Symptom]) -> IncidentText:
    gaps: dict[tuple[str, str], Decimal] = {}
    for symptom in symptoms:
        changes = changes_since_close(symptom.check) if symptom.check else {}
        for company, change in changes.items():
            key = (f"{symptom.attempt.day:%m/%Y}", company)
            gaps[key] = gaps.get(key, Decimal(0)) + change.difference
    lines = [f"{who}, {month}: diferença de {pt.money(gap)}." for (month, who), gap in gaps.items()]
    months = pt.listing(list(dict.fromkeys(f"{day:%m/%Y}" for day in _days(symptoms))), 4)
    return IncidentText(
        f"Os números de {months} mudaram depois do fechamento",
        [
            *pt.at_most(lines),
            f"{symptoms[0].table.id} continua mostrando os valores do fechamento.",
        ],
        [
            "Avise a contabilidade; a verificação close, na UI, tem as diferenças de cada dia.",
            "Se a mudança foi um engano, desfaça-a na origem e carregue os dias de novo.",
        ],
        scope=lines,
    )


def _figures(symptoms: Sequence[Symptom]) -> list[str]:
    """Describe the first day, and the last days, which show how a long loss stands now."""
    shown = (
        symptoms if len(symptoms) <= _DAYS_SHOWN else [symptoms[0], *symptoms[1 - _DAYS_SHOWN :]]
    )
    return [
        f"{pt.day(symptom.attempt.day)}: {_describe_series(each)}"
        for symptom in shown
        for each in symptom.table_series
    ]


def _branch_figures(symptoms: Sequence[Symptom]) -> list[str]:
    latest: dict[str, str] = {}
    for symptom in symptoms:
        # Of a branch's findings on one day, the first is the worst.
        latest |= {
            str(
                each.branch
            ): f"Filial {each.branch}, {pt.day(symptom.attempt.day)}: {_describe_series(each)}"
            for each in reversed(symptom.branch_series)
        }
    named, rest = [latest[name] for name in sorted(latest)], []
    volumes = [symptom.volume for symptom in symptoms if symptom.volume]
    flagged = max((volume.branches_flagged for volume in volumes), default=0)
    if named and flagged > max(len(volume.branches) for volume in volumes):
        rest.append(f"Estas são as piores de {flagged} filiais sinalizadas.")
    return [*pt.at_most(named, _BRANCHES_SHOWN), *rest]


def _describe_series(series: SeriesDetails) -> str:
    def quantity(value: float) -> str:
        if series.measure is Measure.AMOUNT:
            return pt.money(value)
        return pt.count(round(value), "linha", "linhas")

    text = quantity(series.observed)
    if series.reference is not None:
        text += f", contra a referência de {quantity(series.reference)}"
    if series.deviation is not None:
        text += f" (desvio de {pt.number(series.deviation, 1, '+')}%)"
    if series.days_compared:
        text += f". Dias comparados: {pt.listing([pt.day(d) for d in series.days_compared])}"
    return f"{text}."


def _reload(symptoms: Sequence[Symptom]) -> str:
    """Write the reload command. It names jobs if there are many tables, or it would be cut."""
    tables = _tables(symptoms)
    names = tables if len(tables) <= _TABLES_NAMED else sorted({table.job for table in tables})
    return command("run", names, _days(symptoms))


def _release(symptoms: Sequence[Symptom]) -> str:
    days = _days(symptoms)
    until = f" --to {days[-1]}" if len(days) > 1 else ""
    return f'lavoro release {symptoms[0].table.id} {days[0]}{until} --reason "motivo"'


def _causes(symptoms: Sequence[Symptom]) -> list[str]:
    causes = dict.fromkeys(
        s.check.summary if s.check else s.attempt.message for s in symptoms[::-1]
    )
    return pt.at_most([f"Detalhe técnico: {cause}" for cause in causes if cause], 3)


def _subject_name(symptoms: Sequence[Symptom]) -> str:
    table = symptoms[0].table
    return str(table.id) if symptoms[0].subject == str(table.id) else table.owner.name.upper()


def _days(symptoms: Sequence[Symptom]) -> list[date]:
    return sorted({symptom.attempt.day for symptom in symptoms})


def _tables(symptoms: Sequence[Symptom]) -> list[AnyTable]:
    return sorted({symptom.table for symptom in symptoms}, key=str)


_WRITERS: Mapping[IncidentKind, Callable[[Sequence[Symptom]], IncidentText]] = {
    IncidentKind.FAILED_LOAD: _failed,
    IncidentKind.HELD_DAY: _held,
    IncidentKind.PARTIAL_DAY: _partial,
    IncidentKind.DROP: _drop,
    IncidentKind.SPIKE: _spike,
    IncidentKind.UNUSUAL_VALUES: _unusual_values,
    IncidentKind.RESTATED_DAY: _restated,
    IncidentKind.SILENT_BRANCHES: _silent_branches,
    IncidentKind.SCHEMA_DRIFT: _drift,
    IncidentKind.CLOSED_MONTH: _closed_month,
}
