"""The owners of each table, from its declaration and from `lake.yaml`."""

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.catalog.home import SETTINGS_FILE
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.owners import as_owner
from lavoro_lake.model.settings import Settings
from lavoro_lake.model.table import AnyTable


def owners_of(settings: Settings, table: AnyTable) -> list[str]:
    """List e-mail addresses, and teams as `team:name`, the most specific first."""
    declared = table.declaration.owners
    try:
        found = [as_owner(text) for text in ([declared] if isinstance(declared, str) else declared)]
    except ValueError as error:
        raise UsageError(f"The declaration of {table.id} needs correcting: {error}.") from None
    if table.company:
        found += settings.owners.companies.get(table.company.name, ())
    found += settings.owners.projects.get(table.id.project, ())
    return list(dict.fromkeys(found or settings.owners.default))


def check_owners(catalog: Catalog) -> None:
    """Refuse a misspelt company or project, whose tables would silently get another owner."""
    settings = catalog.home.settings
    known = {
        "companies": set(settings.companies),
        "projects": {d.project for d in catalog.declarations if hasattr(d, "project")},
    }
    for section, names in known.items():
        if stray := getattr(settings.owners, section).keys() - names:
            raise UsageError(
                f"{SETTINGS_FILE}: owners.{section} names {', '.join(sorted(stray))}, but this "
                f"lake's {section} are {', '.join(sorted(names))}."
            )
