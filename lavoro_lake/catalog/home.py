"""A lake's folder and its settings. Light enough for commands that must start quickly."""

import os
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import Any, ClassVar, cast, get_args

import yaml
from pydantic import ValidationError

from lavoro_lake.catalog.formats import FormatError, require_known_format
from lavoro_lake.catalog.user_files import LimitedLoader, parse_yaml, read_limited
from lavoro_lake.model.days import ONE_DAY, now
from lavoro_lake.model.environment import EnvironmentSettings
from lavoro_lake.model.errors import LakeError, UsageError
from lavoro_lake.model.naming import Environment
from lavoro_lake.model.settings import Company, Settings, expand_all
from lavoro_lake.storage.places import open_place

SETTINGS_FILE = "lake.yaml"
_MOST_FAULTS = 50  # In one message.
_COMPANY_KEYS = {field.alias or name for name, field in Company.model_fields.items()}


@dataclass(frozen=True)
class Home:
    path: Path
    environment: Environment
    settings: Settings

    @property
    def exists(self) -> bool:
        return (self.path / SETTINGS_FILE).is_file()

    def cache_folder(self, name: str) -> Path | None:
        """Give None before the lake exists, so that nothing is written there."""
        return self.path / "cache" / name if self.exists else None

    @property
    def target(self) -> EnvironmentSettings:
        """Return the settings of the environment in use."""
        return self.settings.environments.get(self.environment, EnvironmentSettings())

    @property
    def warehouse_kind(self) -> str:
        return self.target.warehouse or ("duckdb" if self.environment == "dev" else "bigquery")

    @property
    def health_page(self) -> Path:
        """Return where the daily health page is written."""
        return self.path / "relatorios" / f"saude_{self.environment}.html"

    def audit_book(self, month: str, company: str) -> Path:
        return self.path / "relatorios" / f"fechamento_{month}_{company}_{self.environment}.xlsx"

    def locate(self, place: str) -> str:
        """Resolve a folder setting, which is a URL or a path from the lake's folder."""
        return place if "://" in place else str(self.path / place)


def home_path() -> Path:
    return Path(os.environ.get("LAVORO_HOME") or "lake").expanduser().resolve()


def environment() -> Environment:
    name = os.environ.get("LAVORO_ENV") or "dev"
    if name not in get_args(Environment):
        raise UsageError(f"LAVORO_ENV is {name!r}. Set it to dev, qa or prd.")
    return cast(Environment, name)


def open_home(path: Path | None = None) -> Home:
    path = path or home_path()
    file = path / SETTINGS_FILE
    # Before the settings, of which a newer format may have new ones.
    require_known_format(open_place(str(path)))
    if not file.is_file():
        raise UsageError(
            f"There is no lake in {path}. Start one with `lavoro init` or `lavoro demo`, or point "
            "LAVORO_HOME at yours."
        )
    home = Home(path, environment(), parse_settings(read_limited(file), str(file)))
    if "://" not in home.target.bronze:
        require_known_format(open_place(home.locate(home.target.bronze)))
    return home


def refuse_newer_lake() -> None:
    """Check the lake's format once as a process starts: unlike `open_home`, in a bucket too."""
    try:
        home = open_home()
        require_known_format(
            open_place(home.locate(home.target.bronze), home.target.storage_options)
        )
    except FormatError:
        raise
    except (LakeError, OSError):
        return  # Whatever needs the lake, or its bucket, says what is wrong with it.


def open_home_or_preview() -> Home:
    """If there is no lake yet, return a new one's settings, so that the UI still opens."""
    refuse_newer_lake()
    if os.environ.get("LAVORO_HOME") or (home_path() / SETTINGS_FILE).exists():
        return open_home()
    return Home(home_path(), environment(), parse_settings(starter_settings(), SETTINGS_FILE))


def starter_settings(start_date: date | None = None) -> str:
    start_date = start_date or (now().date() - ONE_DAY).replace(month=1, day=1)
    text = files(__package__).joinpath("starter.yaml").read_text(encoding="utf-8")
    return text.replace("START_DATE", start_date.isoformat())


def parse_settings(content: bytes | str, origin: str) -> Settings:
    document = parse_yaml(content, origin, TextLoader)
    try:
        return Settings.model_validate(_expanded(document or {}))
    except ValidationError as error:
        raise UsageError(explain(error, origin)) from None


def explain(error: ValidationError, origin: str, *within: str) -> str:
    lines = [f"{origin} needs correcting (docs/settings.md lists every setting):"]
    for fault in error.errors()[:_MOST_FAULTS]:
        unknown = fault["type"] in {"extra_forbidden", "unexpected_keyword_argument"}
        problem = "no such setting" if unknown else fault["msg"].removeprefix("Value error, ")
        lines.append(f"  {'.'.join(map(str, (*within, *fault['loc']))) or 'top'}: {problem}")
    return "\n".join(lines)


def _expanded(node: Any, path: tuple[str, ...] = ()) -> Any:
    """Drop the empty keys, and read the variables. `catalog/options.py` reads those of options."""
    if isinstance(node, dict):
        return {name: _expanded(v, (*path, str(name))) for name, v in node.items() if v is not None}
    if isinstance(node, list):
        return [_expanded(item, path) for item in node]
    is_option = len(path) > 2 and path[0] == "companies" and path[2] not in _COMPANY_KEYS
    return node if is_option else expand_all(node, os.environ, path[-1] if path else "")


class TextLoader(LimitedLoader):
    """Leaves values as text for pydantic: YAML would read 010 as 8, and 06:00 as 360."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [rule for rule in rules if rule[0].endswith((":null", ":merge"))]
        for first, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        names = set()
        pairs = node.value if isinstance(node, yaml.MappingNode) else ()
        for key in (key for key, _ in pairs if isinstance(key, yaml.ScalarNode)):
            if key.value in names:
                problem = f"{key.value} appears twice, and the first would be ignored"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            names.add(key.value)
        return super().construct_mapping(node, deep)
