"""Why a bronze row could not be read as declared: the values of `brz_anomaly`."""

# Rows that a report adds to its data. Rejecting one loses nothing.
NOT_DATA = ("LINHA_DE_TOTAL", "CABECALHO_REPETIDO")
# Anomalies of a whole row. Its cells may be in the wrong columns, so none of them is summed,
# filtered on or shown.
WHOLE_ROW = (
    *NOT_DATA,
    *("CAMPOS_A_MAIS", "CAMPOS_A_MENOS", "ASPAS_SEM_FECHO", "LINHA_ILEGIVEL", "CAMPO_REPETIDO"),
)


def unreadable_cell(column: str) -> str:
    return f"{column.upper()}_ILEGIVEL"
