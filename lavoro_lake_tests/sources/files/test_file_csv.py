import csv
import io
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lavoro_lake.model.errors import SourceError, UsageError
from lavoro_lake.model.file_format import FileFormat
from lavoro_lake.sources.files import (
    MissingColumnsError,
    is_delivery,
    limits,
    read_file,
    rows,
    text,
)

COLUMNS = {"pedido_id": "STRING", "data_pedido": "DATE", "categoria": "STRING", "preco": "NUMERIC"}
HEADER = "pedido_id;data_pedido;categoria;preco\n"
BODY = "001;2026-01-03;Nutrição;12,90\n002;2026-01-15;;1234,5\n"
CLEAN = HEADER + BODY
EXPECTED = [
    ("001", date(2026, 1, 3), "Nutrição", Decimal("12.90"), None),
    ("002", date(2026, 1, 15), None, Decimal("1234.5"), None),
]


def load(folder, content, columns=COLUMNS, name="pedidos.csv", **options):
    path = folder / "copy"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    file = read_file(path, name, columns, timezone="America/Sao_Paulo", **options)
    table = pa.Table.from_batches(file.batches(), file.schema)
    assert len(table) == file.count
    return table


def unread(folder, content, columns=COLUMNS, name="pedidos.csv", **options):
    path = folder / "copy"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    file = read_file(path, name, columns, timezone="America/Sao_Paulo", **options)
    return [part.summary(name) for part in file.unread]


def typed(table, columns=COLUMNS):
    return [
        (*(row.get(f"brz_value_{column}", row[column]) for column in columns), row["brz_anomaly"])
        for row in table.to_pylist()
    ]


def flags(table):
    return [(row["brz_row"], row["brz_anomaly"]) for row in table.to_pylist()]


SAVED = {
    "tabs": CLEAN.replace(";", "\t"),
    "bars": CLEAN.replace(";", "|"),
    "commas": CLEAN.replace("12,90", '"12,90"').replace("1234,5", '"1234,5"').replace(";", ","),
    "all quoted": "".join('"' + line.replace(";", '";"') + '"\n' for line in CLEAN.splitlines()),
    "each line one cell": "".join(f'"{line}"\n' for line in CLEAN.splitlines()),
    "one cell, and empty ones": '"pedido_id,data_pedido,categoria,preco";;\n'
    '"001,2026-01-03,Nutrição,""12,90""";;\n"002,2026-01-15,,""1234,5""";;\n',
    "only a line with quotes is one cell": HEADER.replace(";", ",")
    + '"001,2026-01-03,Nutrição,""12,90"""\n002,2026-01-15,,"1234,5"\n',
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "ctrl-z": CLEAN + "\x1a",
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "windows-1252 and ctrl-z": (CLEAN + "\x1a").encode("cp1252"),
    "utf-32": CLEAN.encode("utf-32"),
    "sep line": "sep=;\n" + CLEAN,
    "titles": 'Relatório de "pedidos, 2026\nCategoria;todas\n\n' + CLEAN,
    "empty rows": HEADER + "\n;;;\n" + BODY + "  \n; ; ;\n\n",
    "separator ends every line": CLEAN.replace("\n", ";\n"),
    "separator ends the header": HEADER.replace("\n", ";\n") + BODY,
    "separator ends the rows": HEADER + BODY.replace("\n", ";\n"),
    "margin": "".join(f";{line}\n" for line in CLEAN.splitlines()),
    "headings as people write them": "#PedidoID; Data do Pedido ;CATEGORIA;Preço (R$)\n" + BODY,
    "heading on two lines": 'pedido_id;"Data\nPedido";categoria;preco\n' + BODY,
    "other order": "".join(";".join(line.split(";")[::-1]) + "\n" for line in CLEAN.splitlines()),
    "zeros guarded from excel": CLEAN.replace("001", '="001"'),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_gives_the_same_rows_however_it_was_saved(tmp_path, way):
    table = load(tmp_path, SAVED[way])
    assert typed(table) == EXPECTED
    assert table.num_columns == 9


def test_of_the_order_sample_only_the_date_in_another_spelling_is_flagged(tmp_path):
    table = load(
        tmp_path,
        HEADER + "P-1001;2026-01-03;Bebidas;12,90\nP-1002;2026/01/03;Limpeza;29,90\n"
        "P-1004;2026-01-04;;0\n",
    )
    assert flags(table) == [(2, None), (3, "DATA_PEDIDO_ILEGIVEL"), (4, None)]
    assert table["brz_anomaly_value"].to_pylist() == [None, "2026/01/03", None]
    assert table["preco"].to_pylist() == ["12,90", "29,90", "0"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("word", ["São", "É", "Ã", "AÇÕES", "€", "Nº 1ª", "à", "m²"])
def test_a_single_accented_word_comes_out_right(tmp_path, encoding, word):
    table = load(tmp_path, f"a;b\n{word};1\n".encode(encoding), {"a": "STRING"})
    assert table["a"].to_pylist() == [word]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_an_accent_at_the_end_of_a_long_file_comes_out_right(tmp_path, encoding):
    content = "a;b\n" + "plain;1\n" * 600_000 + "Goiás;1\n"
    assert load(tmp_path, content.encode(encoding), {"a": "STRING"})["a"][-1].as_py() == "Goiás"


def test_an_accent_beyond_what_is_held_in_memory_is_never_garbled(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "WHOLE_FILE_BYTES", 100)
    content = "a;b\n" + "plain;1\n" * 20 + "Goiás;1\n"
    assert load(tmp_path, content, {"a": "STRING"})["a"][-1].as_py() == "Goiás"
    with pytest.raises(SourceError, match=r"line 22 is not utf-8.*`encoding"):
        load(tmp_path, content.encode("cp1252"), {"a": "STRING"})


def test_two_encodings_in_one_file_give_text_that_shows_it_is_garbled(tmp_path):
    content = "a;b\nGrãos;1\n".encode() + "Grãos;2\n".encode("cp1252")
    assert load(tmp_path, content, {"a": "STRING"})["a"].to_pylist() == ["GrÃ£os", "Grãos"]


def test_ragged_rows_are_kept_and_flagged_with_their_own_lines(tmp_path):
    table = load(
        tmp_path,
        "Título\n\n" + HEADER + '1;2026-01-03;"duas\nlinhas";1,5\n\n2;2026-01-03;a;b;1,5\n'
        "3;2026-01-03\n4;2026-01-03;a;1,5\n5;2026-01-03;a;1;\n",
    )
    assert flags(table) == [
        (4, None),
        (7, "CAMPOS_A_MAIS"),
        (8, "CAMPOS_A_MENOS"),
        (9, None),
        (10, "CAMPOS_A_MAIS"),
    ]
    assert table["brz_anomaly_value"][1].as_py() == "2;2026-01-03;a;b;1,5"
    assert table["categoria"][0].as_py() == "duas\nlinhas"


@pytest.mark.parametrize("last", ["Cano", 'Cano 1/2"'])
def test_a_stray_quote_does_not_swallow_the_rows_after_it(tmp_path, last):
    table = load(tmp_path, f'a;b\n1;"Tubo\n2;"Safra" nova\n3;{last}\n', {"a": "INT64"})
    assert flags(table) == [(2, "ASPAS_SEM_FECHO"), (3, None), (4, None)]
    assert table["b"].to_pylist() == ['"Tubo', '"Safra" nova', last]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("Total;;;1247,40", "LINHA_DE_TOTAL"),
        (";;TOTAL GERAL:;1247,40", "LINHA_DE_TOTAL"),
        ("Subtotal Sementes;;;1247,40", "LINHA_DE_TOTAL"),
        ("Total do dia;2026-01-15;;1247,40", "LINHA_DE_TOTAL"),
        ("Total;1247,40", "LINHA_DE_TOTAL"),
        (HEADER.strip(), "CABECALHO_REPETIDO"),
        ("Pedido ID;Data do Pedido;CATEGORIA;Preço", "CABECALHO_REPETIDO"),
        ("categoria;preco", "CAMPOS_A_MENOS"),
        ("Gerado em 16/01/2026", "CAMPOS_A_MENOS"),
        (";;;R$", "PRECO_ILEGIVEL"),
        ("TOTAL ALIMENTOS;2026-01-15;;10", None),
        ("TOTAL;2026-01-15;Diesel;10", None),
    ],
)
def test_a_reports_own_rows_are_told_from_data(tmp_path, row, reason):
    assert flags(load(tmp_path, CLEAN + row)) == [(2, None), (3, None), (4, reason)]


@pytest.mark.parametrize("types", [COLUMNS, dict.fromkeys(COLUMNS, "STRING")])
@pytest.mark.parametrize(
    "header",
    [
        "categoria;data_pedido;pedido_id;preco",
        "Preço;Data do Pedido;Categoria;Pedido ID",
        "loja;pedido_id;data_pedido;categoria;preco",
        "pedido_id;data_pedido;categoria;custo",
        "pedido_id;data_pedido;preco",
    ],
)
def test_a_second_header_that_moves_a_column_is_refused(tmp_path, header, types):
    with pytest.raises(SourceError, match="line 202 is a second header"):
        load(tmp_path, f"{HEADER}{BODY * 100}{header}\n{BODY}", types)


@pytest.mark.parametrize("header", ["Nº;Dia;Grupo;Valor", "order;date;categoria;price"])
def test_rows_under_a_second_header_in_other_words_are_doubted(tmp_path, monkeypatch, header):
    monkeypatch.setattr(text, "BLOCK_BYTES", 64)
    [part] = unread(tmp_path, f"{CLEAN}{header}\n{BODY * 3}Total;;;1\n")
    assert "6 rows under line 4, which looks like a second header" in part


@pytest.mark.parametrize(
    "content",
    [
        f"{HEADER}order;date;category;price\n{BODY}" * 2,
        f"{CLEAN}ABC;n/d;Sal;n/d\n{BODY}",
        f"{CLEAN}003;ontem;Sal;grátis\n{BODY}",
        f"{CLEAN}Feito;por;Ana;Silva\nEm;16/01/2026;;\n",
    ],
    ids=["translated", "no values", "bad row", "footer"],
)
def test_other_rows_of_words_are_no_second_header(tmp_path, content):
    assert not unread(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (BODY + CLEAN, "2 rows above the header were not loaded"),
        (f";;;;;{HEADER}003;2026-01-03;Sal;1;;004;2026-01-03;Sal;2\n", "1 row beside the table"),
    ],
)
def test_rows_around_the_table_are_counted(tmp_path, content, said):
    [part] = unread(tmp_path, content)
    assert said in part


def test_titles_and_an_index_are_not_counted_as_rows(tmp_path):
    titles = "Vendas;;;\nEmissão;16/01/2026;Página;1\nPeríodo:;01/01/2026;a;15/01/2026\n"
    assert not unread(tmp_path, titles + CLEAN)
    assert not unread(tmp_path, f";{HEADER}0;001;2026-01-03;Sal;1\n")


def test_a_repeated_header_with_two_alike_headings_moves_nothing(tmp_path):
    table = load(tmp_path, "Nome;Nome\na;b\nNome;Nome\n", {"nome": "STRING", "nome_2": "STRING"})
    assert flags(table) == [(2, None), (3, "CABECALHO_REPETIDO")]


def test_one_column_of_quoted_phrases_is_not_split(tmp_path):
    table = load(tmp_path, '"Nome, completo"\n"Silva, Ana"\n', {"nome_completo": "STRING"})
    assert table["nome_completo"].to_pylist() == ["Silva, Ana"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("quote", ["", '"'])
def test_a_file_cut_anywhere_before_its_last_field_says_so(tmp_path, quote, encoding):
    start = ";".join(f"{quote}{cell}{quote}" for cell in ("003", "2026-01-15", "Sal grosso"))
    for end in range(1, len(start) + 1):
        [part] = unread(tmp_path, (CLEAN + start[:end]).encode(encoding))
        assert "on line 4, where the file is cut short" in part
        assert not unread(tmp_path, f"{CLEAN}{start[:end]}\r\n".encode(encoding))


@pytest.mark.parametrize(
    ("above", "last", "is_cut"),
    [
        *((["pago", "cancelado"] * 2, last, True) for last in ("c", "cancelad")),
        *((["1.234,50"] * 20, last, True) for last in ("", "1", "1.23", "1.234,", "1.234,5")),
        (["pago", "cancelado"] * 2, "devolvido", False),
        (["pago em parte"] * 4, "pago", False),
        (["Anabela", "Bia", "Caio"], "Ana", False),
        (["1.234,50"] * 20, "7,00", False),
        (["12,5", "12,55"] * 10, "12", False),
    ],
)
def test_a_cut_in_the_last_field_shows_against_the_values_above(tmp_path, above, last, is_cut):
    content = "\n".join(["id;v", *(f"{n};{value}" for n, value in enumerate([*above, last]))])
    assert bool(unread(tmp_path, content, {"id": "STRING"})) == is_cut
    assert not unread(tmp_path, content + "\n", {"id": "STRING"})


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (CLEAN + '003;2026-01-15;"duas\nlin', 4),
        (CLEAN + '003;2026-01-15;a;"12,', 4),
        (CLEAN + "TOTAL ALIMENTOS;2026-01-15;Sal", 4),
        (HEADER + "001;2026-0", 2),
    ],
)
def test_other_cuts_are_found_across_block_ends(tmp_path, monkeypatch, content, line):
    monkeypatch.setattr(text, "BLOCK_BYTES", 64)
    [part] = unread(tmp_path, content)
    assert f"on line {line}, where" in part


@pytest.mark.parametrize(
    "last",
    [
        *("003;2026-01-15;a;1,5", "003;2026-01-15;a;", "Total;1247,40", "Gerado em 16/01/2026"),
        *("FIM", "(2 rows)", "2 registros", "------", "Confidencial", "Emitido por;Ana;16/01"),
        *("003;2026\n004;2026-01-15;a;1,5", '003;2026-01-15;"a;1\n004;2026-01-15;a;1,5', ";;"),
    ],
)
def test_a_whole_last_line_or_a_footer_needs_no_line_end(tmp_path, last):
    assert not unread(tmp_path, CLEAN + last)


def test_a_code_that_a_spreadsheet_shortened_is_flagged(tmp_path):
    table = load(tmp_path, "cnpj;n\n1,23457E+13;1\n12345678000195;1\n", {"cnpj": "STRING"})
    assert flags(table) == [(2, "CNPJ_ILEGIVEL"), (3, None)]


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.text('aç"\n, ', max_size=6), st.text('b;" ', max_size=6)), max_size=12),
    st.integers(16, 80),
)
def test_what_pythons_csv_writes_is_read_back_across_block_ends(tmp_path_factory, cells, size):
    written = io.StringIO()
    writer = csv.writer(written, delimiter=";")
    writer.writerow(["n", "a", "b"])
    expected = []
    for number, (a, b) in enumerate(cells):
        line = written.getvalue().count("\n") + 1
        writer.writerow([number, a, b])
        expected.append([str(number), a or None, b or None, line, None, None])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_BYTES", size)
        patch.setattr(rows, "KEPT_BYTES", 0)
        table = load(tmp_path_factory.mktemp("csv"), written.getvalue(), {"n": "STRING"})
    assert [list(row.values()) for row in table.to_pylist()] == expected


def test_a_header_alone_gives_no_rows(tmp_path):
    assert typed(load(tmp_path, HEADER.strip())) == []


def test_other_columns_get_unique_names_that_leave_the_audit_columns_alone(tmp_path):
    header = "id;Observação;observacao;2026;brz_row;;extraction_timestamp;%\n"
    table = load(tmp_path, header + "1;2;3;4;5;6;7;8\n", {"id": "STRING"})
    assert table.column_names[:8] == [
        "id",
        "observacao",
        "observacao_2",
        "coluna_2026",
        "coluna_brz_row",
        "coluna_6",
        "coluna_extraction_timestamp",
        "coluna_8",
    ]


def test_another_layout_is_read_through_the_headers_setting(tmp_path):
    format = FileFormat(headers={"pedido_id": "Nº", "preco": "Valor"})
    table = load(tmp_path, "Nº;data_pedido;categoria;VALOR\n" + BODY, format=format)
    assert typed(table) == EXPECTED


def test_a_missing_column_is_named_unless_it_is_optional(tmp_path):
    content = "pedido_id;data_pedido;Valor\n1;2026-01-03;2\n"
    with pytest.raises(MissingColumnsError, match=r"pedidos\.csv.*preco.*'Valor'.*headers") as info:
        load(tmp_path, content, optional=["categoria"])
    assert info.value.columns == ("preco",)
    assert "preco" not in load(tmp_path, content, optional=["categoria", "preco"]).column_names


@pytest.mark.parametrize(
    ("content", "cause"),
    [("52998224725;Ana\n", "column is missing: cpf"), ("cpf;nome\n529.982;Ana\n", "••• on line 2")],
)
def test_a_private_value_stays_out_of_messages(tmp_path, content, cause):
    with pytest.raises(SourceError, match=cause) as info:
        load(tmp_path, content, {"cpf": "NUMERIC"}, private=["cpf"])
    assert "529" not in str(info.value)


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"", "a.csv", "empty"),
        (b"", "a.jsonl", "empty"),
        (CLEAN + "\0" * 100, "a.csv", "line 4 holds a zero byte"),
        (CLEAN.encode("utf-16")[:-1], "a.csv", "line 3 is not utf-16"),
        ((CLEAN + BODY * 1000).encode() + b"\x81\n", "a.csv", "line 2004 is not cp1252"),
        (HEADER.strip() + ";Preço\n", "a.csv", "columns 4 and 5 are both headed as preco"),
        (HEADER + "x" * 5 * 2**20, "a.csv", "line 2 is over the limit of 4 MiB"),
        (HEADER.strip() + ";x" * 2000, "a.csv", "limit of 2000 columns"),
        ("<html><table>", "a.xls", "web page"),
        (b"PK\x03\x04", "a.zip", "Unpack"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(tmp_path, content, name, cause):
    with pytest.raises(SourceError, match=f"^{name}: .*{cause}"):
        load(tmp_path, content, name=name)


def test_the_separator_and_the_encoding_can_be_named(tmp_path):
    format = FileFormat(separator="^", encoding="cp850")
    assert typed(load(tmp_path, CLEAN.replace(";", "^").encode("cp850"), format=format)) == EXPECTED


@pytest.mark.parametrize(
    "wrong", [{"separator": ";;"}, {"decimal": ";"}, {"encoding": "x"}, {"date_format": "dd/mm"}]
)
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(UsageError, match=f"`{next(iter(wrong))}`"):
        FileFormat(**wrong)


def test_lock_hidden_and_unfinished_files_are_not_deliveries():
    litter = ["~$a.xlsx", ".~lock.a#", ".DS_Store", "Thumbs.db", "a.csv.part", "a.crdownload"]
    deliveries = ["a.csv", "jan/A.XLSX", "a.part1.csv"]
    names = [*litter, "a.TMP", "jan/~$a.xlsx", ".git/a.csv", *deliveries]
    assert list(filter(is_delivery, names)) == deliveries
