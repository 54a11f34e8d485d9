"""The lake on a plain instance, beside the runs of other code locations."""

import os
import signal
import subprocess
import sys

import dagster as dg
import pytest
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteJobOrigin,
    RemoteRepositoryOrigin,
)

from lavoro_lake.orchestration.automation.alerts import _failed_run, _read_runs
from lavoro_lake.orchestration.runtime.dead_runs import end_abandoned_runs
from lavoro_lake.orchestration.runtime.runs import days_of_other_runs, is_busy, unreported_runs
from lavoro_lake_tests.orchestration.user_code.deployment import D1, GOLD, Deployment


@dg.job(name="carga_diaria", tags={"dagster/partition": str(D1)})
def namesake():
    """Another location's job, named as one of the lake's."""


def start_foreign_run(instance):
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("other"), "__repository__")
    run = instance.create_run_for_job(
        namesake,
        status=dg.DagsterRunStatus.STARTED,
        tags=namesake.tags,
        remote_job_origin=RemoteJobOrigin(repository, namesake.name),
    )
    instance.report_engine_event("Working.", run)
    return run


def test_only_the_lakes_own_runs_make_it_wait_or_alert(lake, deploy):
    site = deploy("""
        @dg.asset(deps=[GOLD], **DAILY)
        def broken():
            raise ValueError

        defs = dg.Definitions([broken])
    """)
    instance, opened = site.instance, lake.open()
    catalog = opened.catalog

    def incidents():
        return _failed_run(opened, _read_runs(instance, catalog))

    assert not site.run([D1], "broken").success
    assert not incidents()
    assert not site.run([D1], "broken", tables=False).success
    instance.report_run_failed(start_foreign_run(instance))
    start_foreign_run(instance)
    assert not incidents() and not unreported_runs(instance, catalog)
    assert not is_busy(instance, catalog) and not days_of_other_runs(instance, catalog, None)

    assert not site.run([]).success  # It names no day.
    for _ in range(25):
        instance.report_run_failed(start_foreign_run(instance))
    assert len(incidents()) == 1

    job = site.defs.resolve_implicit_global_asset_job_def()
    waiting = instance.create_run_for_job(
        job, status=dg.DagsterRunStatus.STARTING, asset_selection={GOLD}, tags=namesake.tags
    )
    instance.report_engine_event("Starting.", waiting)
    assert is_busy(instance, catalog) and days_of_other_runs(instance, catalog, None) == {D1}


def test_a_job_that_writes_makes_the_lake_wait_before_its_step_begins(lake, deploy):
    site, catalog = deploy("defs = dg.Definitions()"), lake.open().catalog
    for name in ("aplicar_mudancas", "reconciliacao", "conferencia", "aceitar_esquema"):
        tags = site.defs.resolve_job_def(name).run_tags
        run = site.instance.add_run(
            dg.DagsterRun(name, tags=tags, status=dg.DagsterRunStatus.STARTING)
        )
        site.instance.report_engine_event("Starting.", run)
        assert is_busy(site.instance, catalog), name
        site.instance.report_run_canceled(run)
        assert not is_busy(site.instance, catalog)


@pytest.mark.slow
def test_a_dead_run_of_the_lake_is_ended_and_no_other_run_is(lake):
    code = """
        import os, signal
        from lavoro_lake.orchestration.assets import lake_asset
        from lavoro_lake.orchestration.runtime.dead_runs import end_abandoned_runs

        def die(*_):
            assert not end_abandoned_runs(dg.DagsterInstance.get())
            os.kill(os.getpid(), signal.SIGKILL)

        if "DIE" in os.environ:
            lake_asset.run_tables = die

        @dg.asset(deps=[GOLD], **DAILY)
        def after(context):
            assert not end_abandoned_runs(context.instance)

        defs = dg.Definitions([after])
    """
    with dg.instance_for_test() as instance:
        foreign = start_foreign_run(instance)
        assert Deployment(lake, instance, code).run([D1], "after").success
        command = [sys.executable, "-m", "dagster", "asset", "materialize", "--select", "*after"]
        command += ["-m", "lavoro_lake.definitions", "--partition", str(D1)]
        done = subprocess.run(
            command, env=os.environ | {"DIE": "yes"}, capture_output=True, text=True
        )
        assert done.returncode == -signal.SIGKILL, done.stderr

        (ended,) = end_abandoned_runs(instance)

        assert instance.get_run_by_id(ended).is_failure and ended != foreign.run_id
        assert instance.get_run_by_id(foreign.run_id).status is dg.DagsterRunStatus.STARTED
