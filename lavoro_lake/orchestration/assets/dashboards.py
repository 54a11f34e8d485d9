"""Dashboards as external assets: the graph shows them downstream, and no run builds them."""

from typing import Any

import dagster as dg

from lavoro_lake.catalog.dashboards import BoundDashboard, dashboards_of
from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.catalog.owners import check_owners
from lavoro_lake.orchestration.assets.labels import kind_of
from lavoro_lake.orchestration.assets.specs import key_of
from lavoro_lake.quality.visibility import visible_columns

GROUP = "dashboards"


def definitions(catalog: Catalog) -> dg.Definitions:
    check_owners(catalog)
    return dg.Definitions(assets=[_spec(dashboard) for dashboard in dashboards_of(catalog)])


def _spec(dashboard: BoundDashboard) -> dg.AssetSpec:
    settings = dashboard.settings
    columns: dict[str, list[dg.TableColumnDep]] = {}
    for table, column in dashboard.reads:
        if column and column in visible_columns(table):
            columns.setdefault(column, []).append(dg.TableColumnDep(key_of(table.id), column))
    metadata: dict[str, Any] = {}
    if settings.link:
        metadata["link"] = dg.MetadataValue.url(settings.link)
    if columns:
        unique = {name: list(dict.fromkeys(deps)) for name, deps in columns.items()}
        metadata["dagster/column_lineage"] = dg.TableColumnLineage(unique)
    return dg.AssetSpec(
        dg.AssetKey([GROUP, dashboard.name]),
        deps=[key_of(table.id) for table in dashboard.tables],
        description=settings.description or None,
        group_name=GROUP,
        owners=settings.owner,
        kinds={"dashboard", kind_of(settings.tool or "")} - {""},
        metadata=metadata,
    )
