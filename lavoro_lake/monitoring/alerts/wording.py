"""What each kind of incident says: the symptom that a reader sees, the figures, and the steps."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from lavoro_lake.model.incident import Kind
from lavoro_lake.model.phrases import command
from lavoro_lake.model.table import AnyTable
from lavoro_lake.monitoring.alerts import portuguese as pt
from lavoro_lake.monitoring.alerts.signs import Sign
from lavoro_lake.quality.vanishing import VANISHED

_DAYS_SHOWN = 3
_BRANCHES_SHOWN = 50
_TABLES_NAMED = 5
_HELD = "Até lá, quem lê vê a última versão boa do dia, ou nenhuma."


@dataclass(frozen=True)
class Words:
    symptom: str
    details: Sequence[str]
    steps: Sequence[str]
    scope: Collection[str] = ()


def words_for(signs: Sequence[Sign]) -> Words:
    """Describe the signs of one incident, which come in the order of their days."""
    return _WRITERS[signs[0].kind](signs)


def _failed(signs: Sequence[Sign]) -> Words:
    tables = _tables(signs)
    name = tables[0].job if len(tables) > 1 else tables[0].id
    return Words(
        f"Faltam os dados de {_who(signs)} de {pt.days(_days(signs))}",
        ["A carga falhou, e nada dela foi publicado.", *_causes(signs)],
        [
            "Corrija a causa; lavoro doctor testa o acesso a cada origem.",
            "Carregue de novo, ou espere a próxima carga diária: "
            + command("run", [name], _days(signs)),
        ],
        scope=[str(table.id) for table in tables],
    )


def _held(signs: Sequence[Sign]) -> Words:
    table = signs[0].table
    return Words(
        f"{table.id} não publicou {pt.days(_days(signs))}: os números não passaram na conferência",
        _causes(signs),
        [
            "Veja na UI a verificação que reprovou o dia.",
            f"Corrija a origem ou a regra, e carregue de novo: {_reload(signs)}",
            _HELD,
        ],
    )


def _partial(signs: Sequence[Sign]) -> Words:
    amount = sum((sign.attempt.missing_amount for sign in signs), Decimal(0))
    companies = sorted({name.upper() for s in signs for name in s.attempt.missing_companies})
    details = [f"Valor que ficou de fora: {pt.money(amount)}."] if amount else []
    details += [f"Empresas que faltam: {pt.listing(companies)}."] if companies else []
    tables = _tables(signs)
    return Words(
        f"Os números de {_who(signs)} estão incompletos em {pt.days(_days(signs))}",
        [*details, *_causes(signs)],
        [
            "Veja o que falta com lavoro status; as linhas recusadas estão em ctl.rejeitados.",
            f"Corrija a origem, e carregue de novo: {_reload(signs)}",
        ],
        scope=[str(table.id) for table in tables],
    )


def _drop(signs: Sequence[Sign]) -> Words:
    table, days = signs[0].table, _days(signs)
    held = [sign.attempt.day for sign in signs if sign.blocks]
    if signs[0].check and signs[0].check.name == VANISHED:
        return _vanished(signs)
    state = (
        f"Publicação suspensa em {pt.days(held)}. O dia é publicado sozinho quando os dados chegam."
        if held
        else "Os dias foram publicados assim."
    )
    return Words(
        f"{table.id} tem menos movimento que o habitual em {pt.days(days)}",
        [state, *_figures(signs), *_branch_figures(signs)],
        [
            f"Compare com a origem: {command('reconcile', [table], days)}",
            "Se a origem também está incompleta, avise quem cuida dela.",
            f"Se a queda é real, libere: {_release(signs)}",
        ],
        scope=["held"] if held else [],
    )


def _vanished(signs: Sequence[Sign]) -> Words:
    table, days = signs[0].table, _days(signs)
    return Words(
        f"Linhas já publicadas de {pt.days(days)} sumiram da origem de {table.id}",
        ["Quem lê continua vendo a carga anterior, que é a referência.", *_figures(signs)],
        [
            "Descubra se a origem expurgou dados antigos, ou se um arquivo veio pela metade.",
            f"Se as linhas voltarem, carregue de novo: {_reload(signs)}",
            f"Só se elas devem mesmo sair do lake, libere: {_release(signs)}",
        ],
    )


def _spike(signs: Sequence[Sign]) -> Words:
    table, days = signs[0].table, _days(signs)
    return Words(
        f"{table.id} tem mais movimento que o habitual em {pt.days(days)}",
        ["Uma alta costuma ser duplicação.", *_figures(signs), *_branch_figures(signs)],
        [
            "Procure na origem documentos lançados duas vezes, ou um arquivo reenviado com outro "
            "nome.",
            f"Se a alta é real, aceite: {_release(signs)}",
        ],
    )


def _silent_branches(signs: Sequence[Sign]) -> Words:
    table, days = signs[0].table, _days(signs)
    names = sorted({str(each["branch"]) for sign in signs for each in sign.flagged("branches")})
    which = pt.listing(names, 3)
    return Words(
        f"Falta movimento {'da filial' if len(names) == 1 else 'das filiais'} {which} em "
        f"{table.id}, em {pt.days(days)}",
        ["Os dias foram publicados assim.", *_branch_figures(signs)],
        [
            "Confirme com cada filial se ela operou, e se os seus dados chegam à origem.",
            f"Compare com a origem: {command('reconcile', [table], days)}",
            f"Se ela não operou, aceite: {_release(signs)}",
        ],
        scope=names,
    )


def _drift(signs: Sequence[Sign]) -> Words:
    table = signs[0].table
    broken = [sign.attempt.day for sign in signs if sign.blocks]
    drift = [d for s in signs for d in s.facts.get("drift", ()) if d["severity"] != "INFO"]
    columns = sorted({d["column"] for d in drift if d["column"] and d["issue"] != "failed_cast"})
    effect = f"faltam os dados de {pt.days(broken)}" if broken else "há colunas a conferir"
    return Words(
        f"A origem de {table.id} mudou de formato, e {effect}",
        [*([f"Colunas: {pt.listing(columns)}."] if columns else []), *_causes(signs)],
        [
            f"Veja o que mudou em ctl.schema_audits, ou com lavoro schema {table.id}",
            "Restaure a origem, ou adapte a declaração da tabela.",
            f"Carregue de novo: {_reload(signs)}",
        ],
        scope=columns,
    )


def _closed_month(signs: Sequence[Sign]) -> Words:
    gaps: dict[tuple[str, str], Decimal] = {}
    for sign in signs:
        for company, found in sign.facts.items():
            key = (f"{sign.attempt.day:%m/%Y}", company)
            gaps[key] = gaps.get(key, Decimal(0)) + Decimal(found["difference"])
    lines = [f"{who}, {month}: diferença de {pt.money(gap)}." for (month, who), gap in gaps.items()]
    months = pt.listing(list(dict.fromkeys(month for month, _ in gaps)), 4)
    return Words(
        f"Os números de {months} mudaram depois do fechamento",
        [*pt.at_most(lines), f"{signs[0].table.id} continua mostrando os valores do fechamento."],
        [
            "Avise a contabilidade; a verificação close, na UI, tem as diferenças de cada dia.",
            "Se a mudança foi um engano, desfaça-a na origem e carregue os dias de novo.",
        ],
        scope=lines,
    )


def _figures(signs: Sequence[Sign]) -> list[str]:
    """Give the first day's figures and the last ones', which is where a long loss stands now."""
    shown = signs if len(signs) <= _DAYS_SHOWN else [signs[0], *signs[1 - _DAYS_SHOWN :]]
    return [
        f"{pt.day(sign.attempt.day)}: {_finding(each)}"
        for sign in shown
        for each in sign.flagged("findings")
    ]


def _branch_figures(signs: Sequence[Sign]) -> list[str]:
    latest: dict[str, str] = {}
    for sign in signs:
        # Of a branch's findings on one day, the first is the worst.
        latest |= {
            each["branch"]: f"Filial {each['branch']}, {pt.day(sign.attempt.day)}: {_finding(each)}"
            for each in reversed(sign.flagged("branches"))
        }
    named, rest = [latest[name] for name in sorted(latest)], []
    flagged = max(sign.facts.get("branches flagged", 0) for sign in signs)
    if named and flagged > max(len(sign.facts.get("branches", ())) for sign in signs):
        rest.append(f"Estas são as piores de {flagged} filiais sinalizadas.")
    return [*pt.at_most(named, _BRANCHES_SHOWN), *rest]


def _finding(found: Mapping[str, Any]) -> str:
    def quantity(value: float) -> str:
        if found.get("measure") == "VALOR":
            return pt.money(value)
        return pt.count(round(value), "linha", "linhas")

    text = quantity(found["observed"])
    if found.get("reference") is not None:
        text += f", contra a referência de {quantity(found['reference'])}"
    if found.get("deviation") is not None:
        text += f" (desvio de {pt.number(found['deviation'], 1, '+')}%)"
    if compared := found.get("days compared"):
        text += (
            f". Dias comparados: {pt.listing([pt.day(date.fromisoformat(d)) for d in compared])}"
        )
    return f"{text}."


def _reload(signs: Sequence[Sign]) -> str:
    """Many tables go by their jobs: a longer line would be cut short."""
    tables = _tables(signs)
    names = tables if len(tables) <= _TABLES_NAMED else sorted({table.job for table in tables})
    return command("run", names, _days(signs))


def _release(signs: Sequence[Sign]) -> str:
    days = _days(signs)
    until = f" --to {days[-1]}" if len(days) > 1 else ""
    return f'lavoro release {signs[0].table.id} {days[0]}{until} --reason "motivo"'


def _causes(signs: Sequence[Sign]) -> list[str]:
    causes = dict.fromkeys(s.check.summary if s.check else s.attempt.message for s in signs[::-1])
    return pt.at_most([f"Detalhe técnico: {cause}" for cause in causes if cause], 3)


def _who(signs: Sequence[Sign]) -> str:
    table = signs[0].table
    return str(table.id) if signs[0].subject == str(table.id) else table.owner.name.upper()


def _days(signs: Sequence[Sign]) -> list[date]:
    return sorted({sign.attempt.day for sign in signs})


def _tables(signs: Sequence[Sign]) -> list[AnyTable]:
    return sorted({sign.table for sign in signs}, key=str)


_WRITERS: Mapping[Kind, Callable[[Sequence[Sign]], Words]] = {
    Kind.FAILED_LOAD: _failed,
    Kind.HELD_DAY: _held,
    Kind.PARTIAL_DAY: _partial,
    Kind.DROP: _drop,
    Kind.SPIKE: _spike,
    Kind.SILENT_BRANCHES: _silent_branches,
    Kind.SCHEMA_DRIFT: _drift,
    Kind.CLOSED_MONTH: _closed_month,
}
