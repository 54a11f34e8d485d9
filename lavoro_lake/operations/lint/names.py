"""Checks the names of datasets, tables, columns and templates, and that types match names."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from lavoro_lake.catalog.graph import Catalog, template_name
from lavoro_lake.model.contract import Column
from lavoro_lake.model.naming import Layer, TableId
from lavoro_lake.model.table import AnyTable, Table
from lavoro_lake.operations.lint.finding import Convention, LintFinding, authored_columns, is_id

_SNAKE_CASE = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
_GOLD_PREFIXES = ("fato_", "dim_", "visao_")
_RESERVED_IN_DATASETS = {*Layer, "ctl", "dev", "qa", "prd", "prod"}
_SHORT_FORMS = {
    "quantidade": "qt qtd qtde qty quant",
    "valor": "vl vlr val amt",
    "data": "dt dat dta",
    "percentual": "pct perc",
    "codigo": "cd cod",
    "descricao or desconto": "desc",
    "descricao": "ds dsc descr",
    "numero": "nr nro num",
    "nome": "nm",
    "tipo": "tp",
    "total": "tot",
    "pedido": "ped",
    "cliente": "cli",
    "produto": "prod",
    "fornecedor": "forn fornec",
    "vendedor": "vend",
    "documento": "doc",
    "faturamento": "fat",
    "unitario": "unit",
    "liquido": "liq",
    "endereco": "end ender",
    "observacao": "obs",
    "referencia": "ref",
    "situacao": "sit",
    "sequencia": "seq",
    "telefone": "tel",
    "vencimento": "venc vcto",
}
_IN_FULL = {short: word for word, shorts in _SHORT_FORMS.items() for short in shorts.split()}
# Any other word without a vowel is taken for an abbreviation.
_ACRONYMS = {
    "cpf",
    "cnpj",
    "rg",
    "ncm",
    "cst",
    "csll",
    "st",
    "nf",
    "ddd",
    "crm",
    "brl",
    "kg",
    "flg",
}


def name_findings(table: AnyTable) -> Iterator[LintFinding]:
    subject = str(table.id)
    project = table.id.project
    if not _SNAKE_CASE.fullmatch(project) or _RESERVED_IN_DATASETS & set(project.split("_")):
        problem = f"the project {project} does not make a dataset camada_projeto_ambiente"
        remedy = "Give `project` plain words: the lake adds the layer and the environment"
        yield LintFinding(Convention.DATASET_NAME, subject, problem, remedy)
    for problem, remedy in _table_faults(table):
        yield LintFinding(Convention.TABLE_NAME, subject, problem, remedy)
    for column in authored_columns(table):
        for problem, remedy in _column_faults(column):
            yield LintFinding(Convention.COLUMN_NAME, subject, problem, remedy, column.name)
        for problem, remedy in _type_faults(column):
            yield LintFinding(Convention.COLUMN_TYPE, subject, problem, remedy, column.name)


def template_name_findings(catalog: Catalog) -> Iterator[LintFinding]:
    """Check template names. A file that no table reads is usually a misnamed override."""
    read = set()
    for declaration in catalog.table_declarations:
        if not declaration.has_template:
            continue
        own = declaration.layer
        name = template_name(
            Table(TableId(own, declaration.project, declaration.name), declaration)
        )
        read.add(name)
        wanted = rf"silver/{_SNAKE_CASE.pattern}_{declaration.name}\.sql"
        if own is Layer.SILVER and not re.fullmatch(wanted, name):
            remedy = f"Name it sistema_{declaration.name}.sql, and change `template` to match"
            yield LintFinding(Convention.TEMPLATE_NAME, f"sql/{name}", "not sistema_objeto", remedy)
    folder = catalog.home.path / "sql"
    files = sorted(f for layer in Layer for f in (folder / layer).rglob("*") if f.is_file())
    sources = " ".join(file.read_text("utf-8", "replace") for file in files)
    for file in files:
        name = file.relative_to(folder).as_posix()
        included = re.search(rf"""["']{re.escape(name)}["']""", sources)
        if file.suffix.lower() == ".sql" and name not in read and not included:
            close = get_close_matches(name.lower(), read, n=1)
            remedy = (
                f"Rename it, perhaps to sql/{close[0]}, or remove it"
                if close
                else "Name it sistema_objeto.sql, or in gold after its table, or remove it"
            )
            yield LintFinding(Convention.TEMPLATE_NAME, f"sql/{name}", "no table reads it", remedy)


def _table_faults(table: AnyTable) -> Iterator[tuple[str, str]]:
    if table.declaration.keeps_source_name:
        return  # It keeps the ERP's own name.
    name = table.declaration.name
    yield from _spelling_faults(name)
    if table.id.layer is Layer.GOLD:
        if not name.startswith(_GOLD_PREFIXES):
            yield "a gold table says its kind", "Start its name with fato_, dim_ or visao_"
    elif name.startswith(_GOLD_PREFIXES):
        yield "only gold has facts, dimensions and views", "Take the prefix off its name"
    elif name.startswith((f"{table.owner.name}_", f"{table.owner.system}_")):
        yield "its name repeats the company or the system", "Take that off: the lake adds both"


def _column_faults(column: Column) -> Iterator[tuple[str, str]]:
    name = column.name
    yield from _spelling_faults(name)
    first, *others = words = name.lower().split("_")
    if first in ("id", "flg", "flag") and others:
        suffix = "id" if first == "id" else "flag"
        yield f"{first}_ is a suffix, not a prefix", f"Name it {'_'.join(others)}_{suffix}"
    elif column.type == "BOOL" and first != "is" and words[-1] not in ("flag", "flg"):
        yield "a BOOL ends in _flag", f"Name it {name}_flag"
    elif column.type == "DATE" and not {"data", "date", "dt"} & set(words):
        yield "a DATE has data in its name", f"Name it data_{name}"
    elif column.type == "TIMESTAMP" and words[-1] not in ("em", "at"):
        yield "a TIMESTAMP ends in _em or _at", "Name it as in criado_em"


def _type_faults(column: Column) -> Iterator[tuple[str, str]]:
    words = column.name.split("_")
    if is_id(column) and column.type != "STRING":
        yield f"an id is text, not {column.type}", "Declare it as str, and fill it with id()"
    if words[-1] in ("flag", "flg") and column.type != "BOOL":
        yield f"a flag is a BOOL, not {column.type}", "Declare it as bool"
    if words[0] == "data" and column.type == "STRING":
        yield "a date is not text", "Declare it as date, and parse it in the template"
    if {"valor", "preco"} & set(words) and column.type == "FLOAT64":
        yield "FLOAT64 loses centavos", "Declare it as Decimal, with money()"


def _spelling_faults(name: str) -> Iterator[tuple[str, str]]:
    if not _SNAKE_CASE.fullmatch(name):
        yield "not snake_case", "Write lower-case words without accents, joined by one _"
    for word in re.findall(r"[a-z]+", name.lower()):
        if word in _IN_FULL:
            yield f"{word} is an abbreviation", f"Write {_IN_FULL[word]}"
        elif len(word) > 1 and not set(word) & set("aeiouy") and word not in _ACRONYMS:
            yield f"{word} is an abbreviation", "Write the word in full"
