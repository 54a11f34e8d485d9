"""Masks the personal data that someone types into a run, before Dagster stores it."""

from collections.abc import Mapping
from typing import Any

from lavoro_lake.quality.privacy import scrub, scrub_cpf

# These hold ids, in which eleven digits in a row are no CPF.
_SYSTEM_TAGS = ("dagster/", ".dagster/", "lavoro/")
_SIGNATURE = "by"  # Who decided. It is kept on purpose, and may be an e-mail address.


def masked_config(config: Mapping[str, Any] | None) -> Any:
    """Mask what the ops were given. The other sections hold paths and addresses."""
    if not config or "ops" not in config:
        return config
    return {**config, "ops": _masked(config["ops"])}


def masked_tags(tags: Mapping[str, Any] | None) -> dict[str, Any]:
    return dict(
        (key, value) if key.startswith(_SYSTEM_TAGS) else (scrub(key), _masked(value))
        for key, value in (tags or {}).items()
    )


def _masked(value: Any, key: str = "") -> Any:
    if isinstance(value, Mapping):
        return {name: _masked(item, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_masked(item, key) for item in value]
    if not isinstance(value, str):
        return value
    return scrub_cpf(value) if key == _SIGNATURE else scrub(value)
