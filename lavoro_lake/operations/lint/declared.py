"""The lake's conventions, checked on declarations, templates and stored values."""

from collections.abc import Iterator

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.monitoring.lint.descriptions import description_findings
from lavoro_lake.monitoring.lint.finding import Finding
from lavoro_lake.monitoring.lint.names import name_findings, template_name_findings
from lavoro_lake.monitoring.lint.objectives import objective_findings
from lavoro_lake.monitoring.lint.queries import query_findings


def declared_findings(catalog: Catalog) -> Iterator[Finding]:
    """Check what is written, once for all the companies that share it."""
    seen = set()
    for table in catalog.tables.values():
        if id(table.declaration) not in seen:
            seen.add(id(table.declaration))
            yield from name_findings(table)
            yield from description_findings(table)
            yield from query_findings(catalog, table)
    yield from template_name_findings(catalog)
    yield from objective_findings(catalog)
