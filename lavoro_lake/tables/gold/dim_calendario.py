from datetime import date
from typing import Any

from lavoro_lake.declare import DataFrameModel, Generated, column
from lavoro_lake.model.calendar import banking_holidays
from lavoro_lake.model.days import day_of, now, span
from lavoro_lake.model.settings import Settings
from lavoro_lake.tables.descriptions import described


class Dia(DataFrameModel):
    data: date = column("Campo derivado: cada dia, em anos inteiros.")
    ano: int = column("Campo derivado: ano da data.")
    trimestre: int = column("Campo derivado: trimestre da data, de 1 a 4.")
    mes: int = column("Campo derivado: mês da data, de 1 a 12.")
    dia: int = column("Campo derivado: dia do mês.")
    dia_semana: str = column("Campo derivado: nome do dia da semana.")
    feriado: str = column("Campo derivado: nome do feriado bancário nacional.", sparse=True)
    feriado_flag: bool = column("Campo derivado: feriado nacional, Carnaval ou Corpus Christi.")
    dia_util_flag: bool = column("Campo derivado: de segunda a sexta, sem feriado.")
    safra: str = column("Campo derivado: ano-safra, como 2025/26, desde safra_start_month.")


def _days_and_holidays(settings: Settings) -> dict[str, list[Any]]:
    first = date(min(2000, settings.start_date.year - 10), 1, 1)
    last = date(day_of(now(), settings.timezone).year + 15, 12, 31)
    days, holidays = span(first, last), banking_holidays(first, last)
    return {"data": days, "feriado": [holidays.get(day) for day in days]}


DIM_CALENDARIO = Generated(
    name="dim_calendario",
    description=described(
        "Os dias, com feriados bancários, dias úteis e safra.",
        "completa",
        "gerada pelo lake",
        "nenhuma; os feriados vêm da biblioteca holidays",
    ),
    contract=Dia,
    key="data",
    seed=_days_and_holidays,
)
