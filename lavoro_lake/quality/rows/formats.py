"""The formats that `column(valid=...)` may name, each as a condition in SQL."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from lavoro_lake.model.brazil import ABROAD, CNPJ_WEIGHTS, CPF_WEIGHTS, UFS
from lavoro_lake.warehouse.quoting import literal

_LABEL = r"[\pL\d]([\pL\d-]*[\pL\d])?"
_ATOM = r"[\pL\d!#$%&'*+/=?^_`{|}~-]+"
_EMAIL = rf"^{_ATOM}(\.{_ATOM})*@({_LABEL}\.)+\pL{{2,}}$"


@dataclass(frozen=True)
class ValueFormat:
    what: str
    holds: Callable[[str], str]  # Takes the value's SQL, after `cleaned`.
    cleaned: str | None = None


def _sum(terms: Sequence[str]) -> str:
    """Add in halves: a chain of additions nests as deep as it is long, and parsers limit depth."""
    half = len(terms) // 2
    return f"({_sum(terms[:half])} + {_sum(terms[half:])})" if half else terms[0]


def _digits_check(value: str, weights: Sequence[Sequence[int]]) -> str:
    def worth(position: int) -> str:
        return f"ASCII(SUBSTR({value}, {position}, 1))"

    checks = []
    for row in weights:
        terms = _sum([f"{w} * {worth(n)}" for n, w in enumerate(row, start=1)])
        digit = f"MOD(MOD(10 * ({terms} - {48 * sum(row)}), 11), 10)"
        checks.append(f"{digit} = {worth(len(row) + 1)} - 48")
    return " AND ".join(checks)


def _cpf(value: str) -> str:
    # 111.111.111-11 has the right check digits, and is what people type to get past a form.
    shaped = f"REGEXP_CONTAINS({value}, r'^[0-9]{{11}}$')"
    varied = f"{value} != REPEAT(SUBSTR({value}, 1, 1), 11)"
    return f"({shaped} AND {varied} AND {_digits_check(value, CPF_WEIGHTS)})"


def _cnpj(value: str) -> str:
    shaped = f"REGEXP_CONTAINS({value}, r'^[0-9A-Z]{{12}}[0-9]{{2}}$')"
    filled = f"NOT STARTS_WITH({value}, '{'0' * 12}')"
    return f"({shaped} AND {filled} AND {_digits_check(value, CNPJ_WEIGHTS)})"


_BARE = "REGEXP_REPLACE(UPPER({}), r'[ ./-]', '')"

FORMATS: Mapping[str, ValueFormat] = {
    "cpf": ValueFormat("a CPF with the right check digits", _cpf, _BARE),
    "cnpj": ValueFormat("a CNPJ with the right check digits", _cnpj, _BARE),
    "cpf_cnpj": ValueFormat(
        "a CPF or a CNPJ with the right check digits",
        lambda value: f"({_cpf(value)} OR {_cnpj(value)})",
        _BARE,
    ),
    "email": ValueFormat(
        "one e-mail address", lambda value: f"REGEXP_CONTAINS({value}, {literal(_EMAIL)})"
    ),
    "uf": ValueFormat("one of the 27 UFs", lambda value: f"{value} IN {literal(UFS)}"),
    "uf_ex": ValueFormat(
        f"one of the 27 UFs, or {ABROAD}", lambda value: f"{value} IN {literal((*UFS, ABROAD))}"
    ),
}
