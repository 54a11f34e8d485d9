"""How an attempt's checks are stored in two JSON columns of ctl.execucao."""

import json
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.records.attempt import Check, CheckRelease, Finding
from lavoro_lake.records.check_details import StoredDetails

# The fields of a release, by the key under which each is stored among a check's details.
_RELEASE_KEYS = {"released by": "by", "release reason": "reason", "release": "command"}
_NO_RELEASE = CheckRelease()


def columns_of(checks: Sequence[Check]) -> dict[str, Any]:
    """Findings have their own column, so that ctl.ressalvas need not read the large one."""
    results = [
        {name: getattr(check, name) for name in ("name", "passed", "summary", "blocking")}
        | {"facts": facts_of(check)}
        for check in checks
    ]
    findings = [
        {
            "verificacao": check.name,
            "codigo": finding.code.value,
            "causa": finding.cause,
            "valor": None if finding.amount is None else f"{finding.amount:f}",
            "chave": finding.key,
            "situacao": "LIBERADO" if check.passed else "ABERTO",
        }
        for check in checks
        for finding in check.findings
    ]
    return {
        "verificacoes": json.dumps(results, default=str),
        "achados": json.dumps(findings, ensure_ascii=False) if findings else None,
        "alertas": sum(not check.passed for check in checks),
    }


def checks_in(row: Mapping[str, Any]) -> tuple[Check, ...]:
    # A lake that this version has not written to yet has no column of findings.
    findings = json.loads(row.get("achados") or "[]")
    return tuple(
        _check(result, tuple(_finding(f) for f in findings if f["verificacao"] == result["name"]))
        for result in json.loads(row["verificacoes"] or "[]")
    )


def facts_of(check: Check) -> dict[str, Any]:
    """Return a check's details and release as one JSON object, which Dagster also shows."""
    release = {key: getattr(check.release, name) for key, name in _RELEASE_KEYS.items()}
    return {**check.details.to_json(), **{k: v for k, v in release.items() if v is not None}}


def split_facts(facts: Mapping[str, Any]) -> tuple[StoredDetails, CheckRelease]:
    """The reverse of `facts_of`."""
    if facts.keys().isdisjoint(_RELEASE_KEYS):
        return StoredDetails(facts), _NO_RELEASE
    details = {key: value for key, value in facts.items() if key not in _RELEASE_KEYS}
    release = {name: facts.get(key) for key, name in _RELEASE_KEYS.items()}
    return StoredDetails(details), CheckRelease(**release)


def _check(stored: Mapping[str, Any], findings: tuple[Finding, ...]) -> Check:
    details, release = split_facts(stored.get("facts") or {})
    result = (stored["name"], stored["passed"], stored["summary"], stored.get("blocking", True))
    return Check(*result, details, findings, release)


def _finding(stored: Mapping[str, Any]) -> Finding:
    amount = None if stored["valor"] is None else Decimal(stored["valor"])
    return Finding(DoubtCode(stored["codigo"]), stored["causa"], amount, stored["chave"])
