"""An ERP's cases: SQL scripts with one trap a row, and beside them the silver rows expected."""

import csv
from collections import Counter
from datetime import date
from decimal import Decimal

from lavoro_lake.model.days import ONE_DAY, day_of, now
from lavoro_lake.quality.days.checks import SilverLedgerDetails
from lavoro_lake.quality.days.rules_check import RulesDetails
from lavoro_lake_tests.lakes import CASES, LakeFolder

FIRST, SECOND, LAST = "2026-03-02", "2026-03-03", "2026-03-05"
FACTS = ["faturamento", "pedidos_de_compra", "lancamentos"]
SNAPSHOTS = ["estoque", "clientes", "fornecedores", "produtos", "estrutura_comercial"]
SNAPSHOTS += ["contas_contabeis"]
SUBJECTS = FACTS + SNAPSHOTS


class Erp:
    """A lake with one company, `agro`."""

    def __init__(self, path, system, *scripts, **options):
        self.lake, self.system, self.options = LakeFolder(path), system, options
        self.lake.database("agro", *(script.read_text(encoding="utf-8") for script in scripts))
        self.attempts = {}
        self.configure()

    def configure(self, **options):
        """Set options on top of those that the lake was first given."""
        company = {"system": self.system, "url": "sqlite:///agro.db", "id_suffix": "AGRO"}
        self.lake.configure(FIRST, companies={"agro": company | self.options | options})
        return self

    def name(self, subject):
        return f"agro_{self.system}_{subject}"

    def silver(self, subject):
        return f"silver_{'cdp' if subject == 'clientes' else 'operacoes'}_dev.{self.name(subject)}"

    def run(self, subjects, *days, only=False):
        self.attempts |= self.lake.load(list(map(self.name, subjects)), *days, only=only)

    def rows(self, subject, *columns):
        return stored_rows(self.lake, self.silver(subject), columns)

    def found_and_expected(self, subject):
        """Give a table's rows, and the reasons for which the others were left out."""
        columns, rows = expected_rows(f"{self.system}/{subject}.csv", "AGRO")
        _, reasons = expected_rows(f"{self.system}/left_out.csv", "AGRO")
        left_out = [
            (subject, fate, reason, str(count))
            for fate in ("filtered", "rejected")
            for reason, count in self.counted(subject, fate).items()
        ]
        found = self.rows(subject, *columns) + sorted(left_out)
        return found, rows + [row for row in reasons if row[0] == subject]

    def counted(self, subject, label):
        """Add up what the checks of a table's days counted under one label."""
        days = [a for key, a in self.attempts.items() if key[:2] == ("silver", self.name(subject))]
        name, kind = {
            "filtered": ("ledger", SilverLedgerDetails),
            "rejected": ("rules", RulesDetails),
        }[label]
        found = [
            c.details.read_as(kind) for attempt in days for c in attempt.checks if c.name == name
        ]
        return sum((Counter(getattr(details, label)) for details in found), Counter())

    def missing(self, subject):
        """Give each partial day, and the amount that it lacks."""
        return {
            day: attempt.missing_amount
            for (layer, name, day), attempt in self.attempts.items()
            if (layer, name, attempt.state.name) == ("silver", self.name(subject), "PARTIAL")
        }

    def warnings(self, subject):
        """Give the rules that published rows broke, each with the row's amount."""
        return self.lake.sql(
            f"SELECT regras, valor FROM ctl_dev.ocorrencias WHERE tabela = '{self.name(subject)}' "
            "AND motivo IS NULL ORDER BY 1, 2"
        )

    def daily_billing(self, table="gold_operacoes_dev.fato_faturamento"):
        sums = "SUM(quantidade), SUM(valor_total)"
        return self.lake.sql(f"SELECT data_emissao, {sums} FROM {table} GROUP BY 1 ORDER BY 1")


def yesterday():
    return day_of(now(), "America/Sao_Paulo") - ONE_DAY


def billing_script(system):
    """Name the script of a database that has only what billing needs."""
    return CASES / "erp" / f"{system}.sql"


def case_scripts(system):
    return sorted((CASES / "erp" / system).glob("*.sql"))


def load_cases(erp):
    erp.run(SNAPSHOTS, yesterday())
    erp.run(FACTS, FIRST, LAST)
    return erp


def load_billing(path, system):
    erp = Erp(path, system, billing_script(system))
    erp.lake.load("fato_faturamento", FIRST, SECOND)
    return erp


def expected_billing(system):
    """Give the day, quantity and amount that the billing script must add up to."""
    rows = csv.reader((CASES / "erp/expected.csv").read_text().splitlines())
    return [
        (date.fromisoformat(day), Decimal(quantity), Decimal(amount))
        for name, day, quantity, amount in rows
        if name == system
    ]


def expected_rows(case, id_suffix):
    """Give a CSV's columns and rows. It spells ids without their padding and suffix."""
    columns, *rows = csv.reader((CASES / "erp" / case).read_text(encoding="utf-8").splitlines())

    def written_out(column, cell):
        return f"{cell:#>18}-{id_suffix}" if column.endswith("_id") and cell else cell

    return columns, sorted(tuple(map(written_out, columns, row)) for row in rows)


def stored_rows(lake, table, columns):
    found = lake.sql(f"SELECT {', '.join(columns)} FROM {table}")
    return sorted(tuple(map(_spelled, row)) for row in found)


def _spelled(value):
    if isinstance(value, Decimal):
        return f"{value.normalize() + 0:f}"
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
