"""The settings of service level objectives: each target, and how many loads may miss it."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from lavoro_lake.model.naming import NAME_PATTERN
from lavoro_lake.model.section import Section

_Prose = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Positive = Annotated[Decimal, Field(gt=0, lt=10**9)]


class Objective(Section):
    """What every objective states: why it is needed, who owns it, and what a miss leads to."""

    enabled: bool = True
    justification: _Prose
    owner: _Prose
    consequence: _Prose


class LoadObjective(Objective):
    """A share of each table's daily loads must be good."""

    # At least 1, so that 0.95 written for 95% is refused.
    target_percent: Annotated[Decimal, Field(ge=1, le=100)] = Decimal(95)
    window_days: Annotated[int, Field(ge=1, le=1000)] = 90
    tables: tuple[str, ...] = ()  # Tables or jobs.

    @property
    def allowed(self) -> int:
        """Return the error budget: how many loads may be bad, rounded down."""
        return int((100 - self.target_percent) * self.window_days // 100)


class FreshnessObjective(LoadObjective):
    indicator: Literal["freshness"]
    within_hours: _Positive = Decimal(3)  # From the scheduled load time.


class CompletenessObjective(LoadObjective):
    """Days pass the volume check. The limit is the volume rule's, so that there is only one."""

    indicator: Literal["completeness"]


class QualityObjective(LoadObjective):
    indicator: Literal["quality"]
    rejected_percent: Annotated[Decimal, Field(ge=0, lt=100)] = Decimal("0.1")


class CostObjective(Objective):
    """Each project stays within its allowance for the calendar month."""

    indicator: Literal["cost"]
    monthly_budget: _Positive | None = None
    monthly_hours: _Positive | None = None
    projects: tuple[str, ...] = ()


AnyObjective = FreshnessObjective | CompletenessObjective | QualityObjective | CostObjective

_DEFAULTS = {
    "freshness": {
        "justification": "O painel é aberto no começo do expediente, para decidir o dia com os "
        "números da véspera.",
        "owner": "Engenharia de dados",
        "consequence": "Aviso de defasagem exibido no painel.",
    },
    "completeness": {
        "justification": "Um desvio maior que a variação habitual daquele dia da semana costuma "
        "ser carga incompleta ou duplicada.",
        "owner": "Área de negócio",
        "consequence": "Publicação suspensa até a conferência.",
    },
    "quality": {
        "justification": "Perder uma linha em mil não altera a decisão; mais do que isso pode "
        "alterar.",
        "owner": "Governança de dados",
        "consequence": "Revisão da regra com a governança.",
    },
    "cost": {
        "justification": "As cargas de cada projeto devem caber no seu orçamento mensal.",
        "owner": "Produto",
        "consequence": "Redução da frequência de carga.",
    },
}


def _merge_with_defaults(written: Any) -> Any:
    """Fill in the defaults of each objective that is named after an indicator.

    An objective with any other name has no defaults, and must be written in full.
    """
    if not isinstance(written, Mapping):
        return written
    merged = dict(written)
    for name, default in _DEFAULTS.items():
        own = written.get(name, {})
        merged[name] = {"indicator": name, **default, **own} if isinstance(own, Mapping) else own
    for name, keys in merged.items():
        if isinstance(keys, Mapping) and str(keys.get("indicator")) not in _DEFAULTS:
            raise ValueError(f"{name} needs an `indicator`, one of {', '.join(_DEFAULTS)}")
    return {name: merged[name] for name in [*_DEFAULTS, *written]}


Objectives = Annotated[
    dict[
        Annotated[str, StringConstraints(pattern=NAME_PATTERN)],
        Annotated[AnyObjective, Field(discriminator="indicator")],
    ],
    BeforeValidator(_merge_with_defaults),
    Field(validate_default=True),
]
