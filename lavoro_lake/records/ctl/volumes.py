"""Each day's volume, kept so that judging a day never reads the table's earlier rows."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any

from lavoro_lake.model.naming import TableId
from lavoro_lake.records.ctl.control import Control
from lavoro_lake.records.ctl.schemas import DAY_COLUMNS, Columns, Declared
from lavoro_lake.records.ctl.table_rows import naming
from lavoro_lake.records.ledger import Tally
from lavoro_lake.warehouse.interface import Session

_JUDGED: Columns = {
    **DAY_COLUMNS,
    "linhas": ("INT64", "Linhas válidas do dia."),
    "valor": ("NUMERIC", "Soma do valor principal das linhas válidas."),
    "referencia": ("FLOAT64", "Linhas esperadas; nula sem histórico."),
    "limite_inferior": ("FLOAT64", "Menor número normal de linhas; nulo se não há limite."),
    "limite_superior": ("FLOAT64", "Maior número normal de linhas; nulo se não há limite."),
    "desvio_percentual": ("FLOAT64", "Distância entre as linhas e a referência, com sinal."),
    "situacao": ("STRING", "NORMAL, QUEDA, ALTA ou SEM_REFERENCIA, pelas linhas da tabela."),
    "aceito_flag": ("BOOL", "Alguém liberou o dia."),
}
TABLES: Declared = {
    "medicoes": (
        "Volume de cada dia de cada tabela da silver, em todas as tentativas.",
        {
            "execucao_id": ("STRING", "Transação que mediu o dia."),
            "sequencia": ("INT64", "Ordem das transações da tabela."),
            **_JUDGED,
            "publicado_flag": ("BOOL", "A tentativa publicou o dia."),
            "filiais": ("STRING", "JSON com as linhas e o valor de cada filial."),
            "marcas": ("STRING", "JSON com as séries que não passaram como normais."),
            "valor_limite_inferior": ("FLOAT64", "Menor valor normal; nulo se não há limite."),
            "valor_limite_superior": ("FLOAT64", "Maior valor normal; nulo se não há limite."),
            "valor_situacao": ("STRING", "Como `situacao`, pelo valor da tabela."),
            "perfil": ("STRING", "JSON com o perfil dos valores do dia, sem dados pessoais."),
            "perfil_situacao": ("STRING", "APROVADO, SINALIZADO ou NOVO_NORMAL, pelos valores."),
            "perfil_repeticao": (
                "FLOAT64",
                "Maior fração das linhas que um dia anterior já tinha.",
            ),
        },
    )
}
VIEWS: Declared = {"volume": ("Último volume medido de cada dia, e a sua referência.", _JUDGED)}


@dataclass(frozen=True)
class DayVolume:
    total: Tally
    branches: Mapping[str, Tally] = field(default_factory=dict)


@dataclass(frozen=True)
class PastVolume:
    volume: DayVolume
    marks: Mapping[str, str | None]  # By series. One that is absent passed; None was not judged.
    published: bool = True
    status: str = ""
    accepted: bool = False


def read_volumes(
    control: Control, session: Session, table: TableId, days: tuple[date, date], branches_from: date
) -> dict[date, PastVolume]:
    """Read each day's published volume or, if it has none, its latest."""
    if not control.exists(session, "medicoes"):
        return {}
    return defer_volumes(control, session, table, days, branches_from)()


def defer_volumes(
    control: Control, session: Session, table: TableId, days: tuple[date, date], branches_from: date
) -> Callable[[], dict[date, PastVolume]]:
    query = control.sql(
        "records/ctl/past_volumes", table=table, days=days, branches_from=branches_from
    )
    result = session.defer(query)
    return lambda: {row["data_particao"]: _past(row) for row in result.rows}


def volume_row(table: TableId, day: date, past: PastVolume) -> dict[str, Any]:
    volume = past.volume
    branches = {name: [each.rows, str(each.amount)] for name, each in volume.branches.items()}
    return {
        **naming(table),
        "data_particao": day,
        "linhas": volume.total.rows,
        "valor": volume.total.amount,
        "situacao": past.status,
        "aceito_flag": past.accepted,
        "publicado_flag": past.published,
        "filiais": json.dumps(branches, sort_keys=True),
        "marcas": json.dumps(past.marks, sort_keys=True),
    }


def _past(row: Mapping[str, Any]) -> PastVolume:
    branches = {
        name: Tally(rows, Decimal(amount))
        for name, (rows, amount) in json.loads(row["filiais"] or "{}").items()
    }
    return PastVolume(
        DayVolume(Tally(row["linhas"], row["valor"]), branches),
        json.loads(row["marcas"]),
        row["publicado_flag"],
        row["situacao"],
        row["aceito_flag"],
    )
