"""SQL templates. Whatever a template prints is a quoted value, unless it is marked as SQL."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import jinja2
from jinja2 import nodes
from jinja2.bccache import Bucket
from jinja2.compiler import CodeGenerator, Frame
from jinja2.meta import find_referenced_templates
from jinja2.runtime import Context, Macro
from jinja2.utils import missing

from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.folder_cache import FolderCache
from lavoro_lake.model.naming import Layer
from lavoro_lake.warehouse.quoting import Sql, identifier, literal

_PACKAGE = Path(__file__).parents[1]
# Inside the package once installed, and beside it in a checkout.
SHIPPED = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"
_BYTECODE = FolderCache(["catalog/templates.py", "warehouse/quoting.py"], ["jinja2"])
_MACRO = re.compile(r"{%[-+]?\s*macro\s+(\w+)")
_MACROS = "<macros>"  # No template can spell this name.
# What `with_line_marks` puts before each piece of SQL: its file and its line.
LINE_MARK = re.compile("\0([^\0]+):([0-9]+)\0")
# A lake's override still goes by the name that the query was released with.
_FORMER_NAMES = {
    "deduplicated.sql": "elected.sql",
    "dias.sql": "publicacao.sql",
    "earlier_input.sql": "stand_in.sql",
    "key_change_totals.sql": "election_totals.sql",
    "key_changes.sql": "election.sql",
    "publicacao.sql": "publicacao_com_ressalvas.sql",
    "restored_rule_failures.sql": "restored_offences.sql",
    "rule_failures.sql": "offences.sql",
}


class Templates:
    """The lake's own `sql/` folder, over the shipped one."""

    def __init__(self, home: Path, generator: type[CodeGenerator] = CodeGenerator) -> None:
        loader = jinja2.FileSystemLoader([home / "sql", SHIPPED], encoding="utf-8-sig")
        self._warehouse = _environment(loader, literal, generator, home)
        self._source = _environment(loader, _standard_literal, generator, home)
        self._loader = loader
        self._home = home

    @cached_property
    def with_line_marks(self) -> "Templates":
        """Give the same templates, rendering SQL that says which line each piece came from."""
        return Templates(self._home, _LineMarker)

    @cached_property
    def _macro_files(self) -> dict[str, str]:
        """Say which file defines each macro."""
        files = filter(_is_macro_file, self._loader.list_templates())
        sources = {name: self._loader.get_source(self._warehouse, name)[0] for name in files}
        return {macro: name for name, text in sources.items() for macro in _MACRO.findall(text)}

    def sources_of(self, name: str) -> str:
        """Give a template's text, with that of the files that it includes or takes macros from."""
        texts: dict[str, str] = {}
        waiting = [name]
        while waiting:
            if (file := waiting.pop()) not in texts:
                text = texts[file] = self._loader.get_source(self._warehouse, file)[0]
                waiting += filter(None, find_referenced_templates(self._warehouse.parse(text)))
                waiting += filter(None, map(self._macro_files.get, re.findall(r"(\w+)\s*\(", text)))
        return re.sub(r"(?s){#.*?#}", "", "\n".join(texts.values()))

    def render(self, name: str, /, **values: Any) -> Sql:
        """Render a query for the warehouse, which may use any macro."""

        return _rendered(
            f"sql/{name}",
            lambda: self._with_macros(self._warehouse.select_template(names_of(name)), values),
        )

    def render_text(self, text: str, file: str, /, **values: Any) -> Sql:
        """Render the SQL that a declaration in `file` holds."""
        return _rendered(file, lambda: self._with_macros(self._warehouse.from_string(text), values))

    def _with_macros(self, template: jinja2.Template, values: dict[str, Any]) -> str:
        macros = _Macros(self._warehouse, self._macro_files, values)
        return template.render(values | {_MACROS: macros})

    def render_for_source(self, name: str, /, **values: Any) -> Sql:
        """Render a query in a source database's own dialect."""
        return _rendered(f"sql/{name}", lambda: self._source.get_template(name).render(values))


def names_of(name: str) -> list[str]:
    """A lake overrides one of the engine's own queries with a file of that name in `sql/ctl/`."""
    if name.partition("/")[0] in tuple(Layer):
        return [name]
    file = name.rpartition("/")[2]
    return [f"ctl/{_FORMER_NAMES.get(file, file)}", name]


def _is_macro_file(name: str) -> bool:
    return name.startswith("macros/") and name.endswith(".sql") and "/." not in name


def _rendered(file: str, render: Callable[[], str]) -> Sql:
    try:
        # The line break ends a trailing comment, so that the query can be nested.
        return Sql(render().strip().removesuffix(";") + "\n")
    except jinja2.TemplateNotFound as error:
        raise UsageError(f"There is no sql/{error.name}. Write it in the lake's folder.") from None
    except jinja2.TemplateSyntaxError as error:
        where = f"sql/{error.name}, line {error.lineno}" if error.name else file
        raise UsageError(f"{where}: {error.message}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except (RecursionError, SyntaxError):  # Jinja compiles to Python, which limits nested blocks.
        raise UsageError(
            f"{file} is nested too deeply, or includes or calls itself. Make it flatter."
        ) from None
    except (jinja2.TemplateError, TypeError) as error:
        raise UsageError(f"{file}: {error}. Correct the template.") from None


class _Macros:
    """The macros of one rendering. A file of them is compiled and run only if one is named."""

    def __init__(
        self, environment: jinja2.Environment, files: Mapping[str, str], values: Mapping[str, Any]
    ) -> None:
        self._environment = environment
        self._files = files
        self._scope = {k: v for k, v in values.items() if k not in files} | {_MACROS: self}
        self._modules: dict[str, object] = {}

    def find(self, name: str) -> Any:
        if (file := self._files.get(name)) is None:
            return missing
        if file not in self._modules:
            self._modules[file] = None  # While it runs, it finds its own macros by itself.
            self._modules[file] = self._environment.get_template(file).make_module(self._scope)
        return getattr(self._modules[file], name, missing)


class _Context(Context):
    def resolve_or_missing(self, key: str) -> Any:
        found = super().resolve_or_missing(key)
        macros = self.parent.get(_MACROS)
        return macros.find(key) if found is missing and macros else found

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = super().call(function, *args, **kwargs)
        return Sql(result.strip()) if isinstance(function, Macro) else result


class _LineMarker(CodeGenerator):
    """Marks only what is printed at once, so a macro's SQL belongs to the line that calls it."""

    def visit_Output(self, node: nodes.Output, frame: Frame) -> None:  # noqa: N802 (Jinja's name)
        if frame.buffer is None and self.name:
            node.nodes = [piece for child in node.nodes for piece in self._marked(child)]
        super().visit_Output(node, frame)

    def _marked(self, node: nodes.Expr) -> list[nodes.Expr]:
        def mark(line: int) -> str:
            return f"\0{self.name}:{line}\0"

        if not isinstance(node, nodes.TemplateData):
            return [self._text(mark(node.lineno)), node]
        lines = enumerate(node.data.split("\n"), node.lineno)
        return [self._text("\n".join(mark(n) + t if t.strip() else t for n, t in lines))]

    def _text(self, text: str) -> nodes.Expr:
        return nodes.TemplateData(text, environment=self.environment)


class _BytecodeCache(jinja2.BytecodeCache):
    """Avoids compiling a template again each time a lake is opened. Jinja checks its source."""

    _in_memory: ClassVar[dict[str, bytes]] = {}

    def __init__(self, way: str, home: Path) -> None:
        """`way` names the way of compiling, which is when constants are quoted."""
        self._way = way
        self._folder = home / "cache" / "templates"

    def load_bytecode(self, bucket: Bucket) -> None:
        key = f"{self._way}_{bucket.key}"
        if code := self._in_memory.get(key) or _BYTECODE.read(self._folder, key):
            bucket.bytecode_from_string(code)

    def dump_bytecode(self, bucket: Bucket) -> None:
        key = f"{self._way}_{bucket.key}"
        self._in_memory[key] = code = bucket.bytecode_to_string()
        if self._folder.parent.is_dir():  # Only in a lake that has a cache already.
            _BYTECODE.write(self._folder, key, code)


def _environment(
    loader: jinja2.BaseLoader,
    quote: Callable[[Any], str],
    generator: type[CodeGenerator],
    home: Path,
) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=loader,
        bytecode_cache=_BytecodeCache(quote.__name__ + generator.__name__, home),
        # An edit made during a run must not reach days that record the earlier logic.
        auto_reload=False,
        cache_size=-1,
        undefined=jinja2.StrictUndefined,
        finalize=lambda v: str(v) if isinstance(v, jinja2.Undefined) else quote(v),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.context_class = _Context
    environment.code_generator_class = generator
    environment.filters |= {"sql": Sql, "name": identifier, "names": _names}
    return environment


def _names(names: list[str], alias: str | None = None) -> Sql:
    return Sql(", ".join(f"{alias}.{identifier(n)}" if alias else identifier(n) for n in names))


def _standard_literal(value: Any) -> str:
    if isinstance(value, Sql | int):
        return str(value)
    if isinstance(value, list | tuple):
        return f"({', '.join(map(_standard_literal, value)) or 'NULL'})"
    return "'" + str(value).replace("'", "''") + "'"
