"""A lake that was loaded on DuckDB is rebuilt in an empty BigQuery project."""

import yaml

from lavoro_lake_tests.upgrades.contents import lose_all_but_bronze, rebuilt
from lavoro_lake_tests.upgrades.kept_lake import archive, unpack
from lavoro_lake_tests.upgrades.shop import GOLD, text
from lavoro_lake_tests.upgrades.test_format_1 import as_written, figures
from lavoro_lake_tests.upgrades.test_migrating import DECLARATIONS, edit


def test_it_has_the_same_figures_and_can_accept_a_changed_contract(bigquery_settings, tmp_path):
    lake = unpack(archive(1), tmp_path)
    lose_all_but_bronze(lake)
    target = {"warehouse": "bigquery", "bigquery": bigquery_settings.model_dump(mode="json")}
    settings = yaml.safe_load((lake.path / "lake.yaml").read_bytes())
    lake.configure(**settings, environments={"dev": target})
    assert rebuilt(lake) == []
    assert figures(lake) == as_written()

    edit(lake, DECLARATIONS, "scd=2", "scd=1")
    assert rebuilt(lake, accept_changes=True) == []
    buyers = f"SELECT * EXCEPT (extraction_timestamp) FROM {GOLD}.dim_compradores ORDER BY 1"
    assert text(lake, buyers) == ["ANA LONDRINA 2026-02-01 False", "RUI CASTRO 2026-01-31 False"]
