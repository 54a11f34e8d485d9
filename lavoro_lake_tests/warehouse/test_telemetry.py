"""Indicators, retention and sizes on every engine."""

from datetime import timedelta
from decimal import Decimal

import time_machine

from lavoro_lake.model.days import now
from lavoro_lake.monitoring.health.facts import gather
from lavoro_lake.operations.retention.command import RetentionCounts, retain
from lavoro_lake_tests.lakes import CASES, ORDERS, LakeFolder


def test_retention_keeps_the_indicators_and_the_rejected_rows(engine, tmp_path):
    lake = LakeFolder(tmp_path).configure("2026-01-03", environments={"dev": engine})
    lake.write(f"entrada/{ORDERS}/pedidos.csv", (CASES / "orders/pedidos.csv").read_bytes())
    with time_machine.travel(timedelta(-100)):
        lake.load(ORDERS, "2026-01-03", "2026-01-05")
    lake.load(ORDERS, "2026-01-03", "2026-01-05")
    indicators = "SELECT * FROM ctl_dev.indicadores ORDER BY camada, data_particao"
    before = lake.sql(indicators)

    assert retain(lake.open()) == RetentionCounts(attempts=6, offences=5)

    assert lake.sql(indicators) == before
    assert lake.sql(
        """SELECT SUM(linhas_rejeitadas) AS a, SUM(valor_publicado) AS b, SUM(tentativas) AS c,
          SUM(campos_sem_classificacao) AS d
        FROM ctl_dev.indicadores WHERE camada = 'silver'"""
    ) == [(5, Decimal("64.50"), 6, 1)]
    assert lake.sql("SELECT COUNT(*) AS n FROM ctl_dev.rejeitados") == [(5,)]
    facts = gather(lake.open(), now(), 30)
    assert sum(row["total"] for row in facts.rejections) == 5
    assert facts.footprint.files == sum(
        file.stat().st_size for file in (lake.path / "bronze").glob("*/**/*") if file.is_file()
    )
    assert facts.footprint.telemetry > 0 and facts.footprint.tables > 0
