"""Size limits, well above real use. A file over a limit is refused before it is read whole."""

MIB = 2**20

FILE_BYTES = 20 * 1024 * MIB
WHOLE_FILE_BYTES = 256 * MIB  # Workbooks and JSON documents, which are held in memory.
UNPACKED_BYTES = 2048 * MIB  # What an xlsx may expand to.
SHEET_CELLS = 50_000_000
LINE_BYTES = 4 * MIB
COLUMNS = 2000
NESTING = 32
TITLE_ROWS = 100
