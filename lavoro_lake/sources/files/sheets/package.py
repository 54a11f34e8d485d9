"""What xlsx and xlsb share: a zip file of linked parts, with one list of texts for all sheets."""

from array import array
from collections.abc import Collection, Iterable, Iterator
from zipfile import ZipFile

from lavoro_lake.sources.files import limits
from lavoro_lake.sources.files.request import ReadRequest
from lavoro_lake.sources.files.sheets.xml_stream import Found, elements

_MOST_ROWS = 2**20  # Excel's own limit.


class Package:
    def __init__(self, archive: ZipFile, request: ReadRequest) -> None:
        self.archive, self.request = archive, request
        # Some programs write these names in another case, or with backslashes.
        self._names = {name.replace("\\", "/").lower(): name for name in archive.namelist()}

    def find(self, part: str) -> str | None:
        return self._names.get(part.replace("\\", "/").lower())

    def elements(self, part: str, names: Collection[str]) -> Iterator[Found]:
        """Stream a part. One that is absent has no elements."""
        if found := self.find(part):
            with self.archive.open(found) as file:
                yield from elements(file, names, self.request)

    def worksheets(self, workbook: str) -> dict[str, str]:
        """Give the part of each sheet of cells, by the id of its link. A chart is not one."""
        folder, _, name = workbook.rpartition("/")
        parts = {}
        for link, _ in self.elements(f"{folder}/_rels/{name}.rels", ["Relationship"]):
            target = link.get("Target", "")
            if link.get("Type", "").endswith("/worksheet"):
                is_whole = target.startswith(("/", f"{folder}/"))
                part = target.lstrip("/") if is_whole else f"{folder}/{target}"
                parts[link.get("Id", "")] = self._names[part.lower()]
        return parts


class SharedTexts:
    """Packed as UTF-8, since millions of Python strings would take several times the memory."""

    def __init__(self, texts: Iterable[str], request: ReadRequest) -> None:
        self._bytes, self._ends = bytearray(), array("I", [0])
        for text in texts:
            self._bytes += text.encode(errors="replace")
            self._ends.append(len(self._bytes))
            if len(self._bytes) + 4 * len(self._ends) > limits.SHARED_TEXT_BYTES:
                limit = f"{limits.SHARED_TEXT_BYTES // limits.MIB} MiB"
                raise request.too_large("the size of its distinct texts", limit)
        self._request = request
        self._in_row = 0

    def start_row(self) -> None:
        self._in_row = 0

    def get(self, index: int) -> str:
        start, end = self._ends[index], self._ends[index + 1]
        self._in_row += end - start
        if self._in_row > limits.LINE_BYTES:
            raise self._request.row_too_large()
        return self._bytes[start:end].decode()


class Merges:
    """The cells that are merged down. A sheet lists them after its rows."""

    def __init__(self, ranges: Iterable[tuple[int, int, int]], request: ReadRequest) -> None:
        """Each range is its first row, its last row and its first column."""
        self._by_row: dict[int, bytearray] = {}
        for count, (top, bottom, column) in enumerate(r for r in ranges if r[1] > r[0]):
            if count == limits.MERGED_CELLS or len(self._by_row) > _MOST_ROWS:
                limit = f"{limits.MERGED_CELLS:,} a sheet"
                raise request.too_large("the number of its merged cells", limit)
            self._by_row.setdefault(top, bytearray()).extend(array("I", [column, bottom]).tobytes())

    def starting_on(self, row: int) -> dict[int, int]:
        if row not in self._by_row:
            return {}
        pairs = array("I", self._by_row[row])
        return dict(zip(pairs[::2], pairs[1::2], strict=True))
