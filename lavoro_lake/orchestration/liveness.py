"""The import path that every lake's generated `dagster.yaml` names. It must not change."""

from lavoro_lake.orchestration.runtime.lake_instance import LakeInstance

__all__ = ["LakeInstance"]
