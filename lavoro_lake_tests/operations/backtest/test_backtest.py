from datetime import date, timedelta

import pytest
import typer
from typer.testing import CliRunner

from lavoro_lake.cli.backtest import backtest
from lavoro_lake.model.errors import UsageError

DAYS = [date(2026, 7, 20) + timedelta(offset) for offset in range(30)]
ROWS = [3150 if day.weekday() < 5 else 1260 for day in DAYS[:-1]] + [1890]
LAB = "data,linhas\n" + "".join(f"{day},{rows}\n" for day, rows in zip(DAYS, ROWS, strict=True))


@pytest.fixture
def run(tmp_path):
    app = typer.Typer()
    app.command()(backtest)

    def run(text, *options):
        path = tmp_path / "serie.csv"
        if text is not None:
            path.write_text(text)
        return CliRunner().invoke(app, [str(path), *options], catch_exceptions=False)

    return run


def test_csv_adds_three_columns_and_counts_the_alerts_on_standard_error(run):
    result = run(LAB, "--format", "csv")
    lines = result.stdout.splitlines()
    assert len(lines) == 31
    assert lines[0] == "data,linhas,referencia,desvio_percentual,situacao"
    assert lines[1] == "2026-07-20,3150,,,SEM_REFERENCIA"
    assert lines[-2] == "2026-08-17,3150,3150.00,0.00,NORMAL"
    assert lines[-1] == "2026-08-18,1890,3150.00,-40.00,QUEDA"
    assert result.stderr.startswith("Alerts: 1 of 30 days")


def test_the_table_ends_with_the_count(run):
    *_, last_day, _, count = run(LAB).stdout.splitlines()
    assert last_day.split() == ["2026-08-18", "1890", "3150.00", "-40.00", "QUEDA"]
    assert count.startswith("Alerts: 1 of 30 days")


def test_a_limit_of_50_percent_lets_the_loss_by(run):
    assert "Alerts: 0 of 30" in run(LAB, "--limit", "50").stdout


def test_a_limit_of_5_percent_shows_the_cost_of_sensitivity(run):
    lines = [f"{day},{3150 + (i * 37 % 11 - 5) * 45}" for i, day in enumerate(DAYS)]
    text = "\n".join(["data,linhas", *lines])
    assert "QUEDA 0, ALTA 0" in run(text).stdout
    assert "QUEDA 0, ALTA 0" not in run(text, "--limit", "5").stdout


def test_a_spreadsheet_export_in_any_order_gives_the_same_answer(run):
    lines = [f"{day:%d/%m/%Y};{rows}" for day, rows in zip(DAYS, ROWS, strict=True)]
    assert run("\n".join(["Data;Linhas", *lines[::-1]])).stdout == run(LAB).stdout


def test_a_day_without_a_count_is_missing_rather_than_empty(run):
    assert "Alerts: 0 of 29" in run(LAB.replace(",1890", ",")).stdout


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (None, [], "is not a file"),
        ("", [], "data,linhas"),
        ("data,linhas\n", [], "has no days"),
        ("data,total\n2026-01-01,3\n", [], "lacks linhas"),
        (LAB + "2026-08-19,muitas\n", [], "line 32: cannot read 'muitas'"),
        (LAB + "2026-02-30,5\n", [], "line 32: cannot read '2026-02-30'"),
        (LAB + ",5\n", [], "line 32: the date is empty"),
        (LAB + "2026-08-19,-5\n", [], "negative"),
        (LAB + "2026-08-18,5\n", [], "2026-08-18 comes twice"),
        (LAB, ["--country", "Brasil"], "no holiday calendar"),
        (LAB, ["--limit", "0.15"], "from 1 to 99"),
    ],
)
def test_bad_input_is_refused_with_its_cause(run, text, options, cause):
    with pytest.raises(UsageError, match=cause):
        run(text, *options)
