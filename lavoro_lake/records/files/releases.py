"""Releases, kept beside bronze: the rows alone cannot say who accepted them, or why."""

from collections.abc import Collection, Iterable
from datetime import date, datetime
from typing import Any, Literal

from lavoro_lake.model.naming import TableId
from lavoro_lake.records.bronze_store import BronzeStore
from lavoro_lake.records.control import Control
from lavoro_lake.records.control_schemas import DAY_COLUMNS, Declared
from lavoro_lake.records.ledger import Tally
from lavoro_lake.records.manifest import Stored, new_id
from lavoro_lake.records.table_rows import naming
from lavoro_lake.warehouse.interface import Session

TABLES: Declared = {
    "liberacoes": (
        "Dias retidos ou sinalizados que alguém aceitou.",
        {
            **DAY_COLUMNS,
            "liberada_por": ("STRING", "Quem liberou o dia."),
            "motivo": ("STRING", "Por que o dia foi liberado."),
            "novo_normal_flag": ("BOOL", "O volume do dia passa a ser a referência."),
            "verificacoes": ("STRING", "Verificações dispensadas, separadas por espaço."),
            "cargas": ("STRING", "Cargas da bronze que a liberação cobre, separadas por espaço."),
            "liberada_em": ("TIMESTAMP", "Quando o dia foi liberado."),
            "run_id": ("STRING", "Run do Dagster."),
        },
    )
}


class Release(Stored):
    format_version: Literal[1] = 1
    day: date
    loads: tuple[str, ...]  # The bronze loads behind the day, in order of id.
    checks: tuple[str, ...]
    decided_at: datetime
    by: str
    reason: str
    new_normal: bool = False
    source: Tally = Tally()  # What the loads brought, to know them if they are extracted again.
    run_id: str | None = None

    @property
    def scope(self) -> tuple[object, ...]:
        """Give what it accepts. To accept that a second time adds nothing."""
        return self.day, " ".join(self.loads), " ".join(self.checks), self.new_normal

    def row(self, table: TableId) -> dict[str, Any]:
        return {
            **naming(table),
            "data_particao": self.day,
            "liberada_por": self.by,
            "motivo": self.reason,
            "novo_normal_flag": self.new_normal,
            "verificacoes": " ".join(self.checks),
            "cargas": " ".join(self.loads),
            "liberada_em": self.decided_at,
            "run_id": self.run_id,
        }


def record_release(store: BronzeStore, table: TableId, release: Release) -> None:
    store.write_manifest(_folder(table), f"{release.day}_{new_id(release.decided_at)}", release)


def read_releases(
    store: BronzeStore, table: TableId, days: Collection[date] | None = None
) -> list[Release]:
    """Read the releases of some days, or of all, oldest first."""
    wanted = ("",) if days is None else tuple(map(str, days))
    paths = [
        p for p in store.manifest_paths(_folder(table)) if p.rpartition("/")[2].startswith(wanted)
    ]
    found = (store.read_manifest(Release, path) for path in paths)
    return sorted(found, key=lambda release: release.decided_at)


def missing_from_ctl(
    control: Control, session: Session, table: TableId, releases: Iterable[Release]
) -> list[dict[str, Any]]:
    """Give the rows of the releases that ctl.liberacoes does not have yet."""
    listed = {tuple(row.values()) for row in session.rows(control.sql("releases", table=table))}
    return [release.row(table) for release in releases if release.scope not in listed]


def _folder(table: TableId) -> TableId:
    """Stay out of the table's own folder, where every manifest is a load's."""
    return table._replace(name=f"_releases/{table.name}")
