"""Reading a workbook within the limits takes less than 1 GiB, whatever its shape."""

import io
import subprocess
import sys
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from lavoro_lake_tests.sources.files.workbooks import ods, xlsx

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="Reads /proc.")]

SHEET = "xl/worksheets/sheet1.xml"
# ru_maxrss would include the memory of the process that started this one.
READER = """
import pathlib, sys
from lavoro_lake.sources.files import read_file
file = read_file(pathlib.Path(sys.argv[1]), "a", {"c0": "STRING"}, timezone="UTC")
print(sum(map(len, file.batches())), open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def far_corner():
    return xlsx(A=[["c0"], ["a"], *[[]] * 999_997, [*[None] * 48, 1]])


def far_corner_in_ods():
    return ods(A=[["c0"], ["a"], *[[]] * 24_000, [*[None] * 1999, 1]])


def repeated(rows, width, cell, text="x"):
    """Write a header, and then the same cell throughout. Shared text number `width` is `text`."""
    file = io.BytesIO()
    start = ZipFile(io.BytesIO(xlsx(A=[[f"c{n}" for n in range(width)], [text]])))
    with start, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name in set(start.namelist()) - {SHEET}:
            archive.writestr(name, start.read(name))
        with archive.open(SHEET, "w") as sheet:
            sheet.write(start.read(SHEET).partition(b'<row r="2"')[0])
            for _ in range(rows):
                sheet.write(b"<row>%b</row>" % (cell * width))
            sheet.write(b"</sheetData></worksheet>")
    return file.getvalue()


@pytest.mark.parametrize(
    ("write", "rows"),
    [
        (far_corner, 2),
        (far_corner_in_ods, 2),
        (lambda: repeated(300_000, 40, b"<c><v>1.5</v></c>"), 300_000),
        (lambda: repeated(20_000, 2, b'<c t="s"><v>2</v></c>', "x" * 32_000), 20_000),
    ],
    ids=["far corner", "far corner in ods", "12 million numbers", "one long text throughout"],
)
def test_peak_memory_is_under_1_gib(tmp_path, write, rows):
    (tmp_path / "a").write_bytes(write())
    done = subprocess.run(
        [sys.executable, "-c", READER, tmp_path / "a"], capture_output=True, text=True, check=True
    )
    count, peak_kib = map(int, done.stdout.split())
    print(f"Peak: {peak_kib // 1024} MiB")
    assert count == rows
    assert peak_kib < 2**20
