"""The lines that the conventions ask of every table's description."""

DAILY = "incremental, por dia"
SNAPSHOT = "full, uma fotografia por dia"
DROPPED_FILES = "arquivos na pasta de entrada"


def described(summary: str, extraction: str, technology: str, tables: str) -> str:
    return (
        f"{summary}\nTipo de extração: {extraction}.\n"
        f"Tecnologia da fonte de dados: {technology}.\nBanco/Tabelas: {tables}."
    )


def from_the_erps(summary: str, tables: str, extraction: str = DAILY) -> str:
    """Describe a gold table that gathers every company's ERP."""
    return described(summary, extraction, "o ERP de cada empresa", tables)
