"""How much of the lake's storage its ctl tables use."""

from dataclasses import dataclass

from lavoro_lake.lake import Lake
from lavoro_lake.records.files import baseline
from lavoro_lake.warehouse.sizes import dataset_sizes


@dataclass(frozen=True)
class Footprint:
    telemetry: int  # In bytes: the ctl dataset,
    tables: int  # the bronze, silver and gold datasets,
    files: int  # and the bronze folder.
    ceiling_percent: float

    @property
    def total(self) -> int:
        return self.telemetry + self.tables + self.files

    @property
    def percent(self) -> float:
        return 100 * self.telemetry / self.total if self.total else 0

    @property
    def is_over(self) -> bool:
        return self.percent > self.ceiling_percent


def footprint(lake: Lake) -> Footprint:
    control = lake.control.relation("execucao").dataset
    datasets = {lake.relation(table).dataset for table in lake.catalog.tables.values()}
    sizes = dataset_sizes(lake.warehouse, {control, *datasets})
    bronze = lake.place(lake.home.target.bronze)
    # Environments may share the folder, each under datasets of its own.
    folders = {*datasets, baseline.FOLDER.relation(lake.home.environment).dataset}
    files = sum(file["size"] for name in folders for file in (bronze / name).files().values())
    return Footprint(
        telemetry=sizes.pop(control),
        tables=sum(sizes.values()),
        files=files,
        ceiling_percent=lake.settings.telemetry.storage_ceiling_percent,
    )
