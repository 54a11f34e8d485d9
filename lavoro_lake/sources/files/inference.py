"""Suggests a type for each column of a file that has no declaration yet."""

import re
from collections import Counter
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from lavoro_lake.model.errors import SourceError
from lavoro_lake.sources.files.cells import Cells, Chunk
from lavoro_lake.sources.files.column_formats import FormatDetector
from lavoro_lake.sources.files.headers import name_columns
from lavoro_lake.sources.files.request import ReadRequest
from lavoro_lake.sources.typed_values import only, trimmed, unreadable

# Digits alone do not tell a date, a code and a count apart; the heading has to.
_DATE_NAME = re.compile(
    r"(^|_)(data|dt|date|dia|mes|anomes|competencia|periodo|emissao|vencimento)(_|$)"
)
CODE_NAME = re.compile(
    r"(^|_)(id|cod|codigo|cpf|cnpj|cep|ncm|cfop|ean|chave|conta|documento|telefone)(_|$)"
)
AMOUNT_NAME = re.compile(r"(^|_)(valor|vl|vlr|preco|saldo|custo|receita|total)(_|$)")
_TRAITS = {
    "padded": r"^0\d+$|^\d{19,}$",
    "digits": r"^\d+$",
    "whole": r"^-?\d+-?$",
    "number": r"^(R\$|[-+(\pZ])*[\d.,]*\d[\d.,\pZ]*([eE][+-]?\d+)?[-)]?$",
    "clock": r"\d[:h]\d\d",
    "word": r"(?i)^(true|false|sim|n[aã]o|verdadeiro|falso)$",
}
_BAD_SHARE = 0.2  # A few bad cells do not change the type: the lake rejects them.


def infer_types(file: Cells, request: ReadRequest) -> dict[str, str]:
    names = name_columns(file.headers, request)
    traits: list[Counter[str]] = [Counter() for _ in names]
    samples: dict[int, Chunk] = {}
    for chunk in file.chunks():
        whole = pc.invert(pc.is_in(chunk.lines, pa.array(list(chunk.faults), pa.int64())))
        for position, values in enumerate(chunk.columns):
            if values.type != pa.string():
                continue
            text = trimmed(only(values, whole))
            text = text.filter(pc.not_equal(text, ""))
            traits[position]["filled"] += len(text)
            for trait, pattern in _TRAITS.items():
                traits[position][trait] += pc.match_substring_regex(text, pattern).true_count
            if len(text) and position not in samples:
                lines = pa.array(range(min(len(text), 5000)), pa.int64())
                samples[position] = Chunk([text.slice(0, len(lines))], lines, len(lines))
    types = {}
    for position, name in enumerate(names):
        if file.types and file.types[position] != pa.string():
            types[name] = _of_arrow(file.types[position])
        elif position in samples:
            types[name] = _of_text(name, traits[position], samples[position], request)
        elif file.headers[position]:
            types[name] = "STRING"
    return types


def _of_arrow(sent: pa.DataType) -> str:
    for is_type, type in (
        (pa.types.is_integer, "INT64"),
        (pa.types.is_decimal, "NUMERIC"),
        (pa.types.is_floating, "NUMERIC"),  # Most are money, which is never a float in the lake.
        (pa.types.is_boolean, "BOOL"),
        (pa.types.is_date, "DATE"),
        (pa.types.is_timestamp, "TIMESTAMP"),
        (pa.types.is_time, "TIME"),
    ):
        if is_type(sent):
            return type
    return "STRING"


def _of_text(name: str, traits: Counter[str], sample: Chunk, request: ReadRequest) -> str:
    def mostly(trait: str) -> bool:
        return traits[trait] >= (1 - _BAD_SHARE) * traits["filled"]

    is_named_as_date = _DATE_NAME.search(name) or request.format.date_format_of(name)
    if is_named_as_date or not mostly("number"):
        type = "TIMESTAMP" if traits["clock"] else "DATE"
        if _parses_as(sample, name, type, request):
            return type
    if mostly("clock") and _parses_as(sample, name, "TIME", request):
        return "TIME"
    if mostly("word"):
        return "BOOL"
    if not mostly("number") or traits["padded"]:
        return "STRING"
    if AMOUNT_NAME.search(name):
        return "NUMERIC" if _parses_as(sample, name, "NUMERIC", request) else "STRING"
    if CODE_NAME.search(name):
        return "STRING"
    if traits["whole"] == traits["number"]:
        return "INT64"
    if _parses_as(sample, name, "NUMERIC", request):
        return "NUMERIC"
    return "DATE" if _parses_as(sample, name, "DATE", request) else "STRING"


def _parses_as(sample: Chunk, name: str, type: str, request: ReadRequest) -> bool:
    detector = FormatDetector({name: 0}, replace(request, columns={name: type}))
    detector.add(sample)
    try:
        parsed = detector.readers()[name].read(sample)
    except SourceError:
        # The format is ambiguous, but the type is right. Declaring text would only hide that.
        return True
    failed = unreadable(sample.columns[0], parsed).true_count
    return bool(failed <= _BAD_SHARE * sample.records and parsed.null_count < sample.records)
