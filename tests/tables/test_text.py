"""Text that is easy to misread, long text, and the messages for text that is wrong."""

import gzip
import pickle
import re
from fractions import Fraction

import numpy as np
import pytest

from polyridge.errors import DataError
from polyridge.tables import Reading, open_table

# Enough rows to be parsed by Arrow, not row by row.
LONG = 40_000


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\nx;y\n1;2\n3;5\n",
        "#x,y\n1,2\n3,5\n",
        "% model 4\n% x y\n1 2\n3 5\n",
        "Run,5\nRate,100\n\nx,y\n1,2\n3,5\n",
        "Title, with a comma\nx,y\n1,2\n3,5\n",
        "x,y\n1,2\n#2,9\n3,5\n",
        "x,y\n-,-\n1,2\n3,5\n",
        "| x | y |\n|---|---|\n| 1 | 2 |\n| 3 | 5 |\n",
        "x,y\n1,2\nx,y\n3,5",
        "x,y\n1,2\n,\n3,5\n\nSource: survey, May\n",
        ",x,y\n0,1,2\n1,3,5\n",
        '"x" "y"\n"1" 1 2.0\n"2" 3 5.0\n',
        "x,y\n$1,2e0\n$3,.5D+01\n",
    ],
)
def test_forms_of_one_table(save, read, text):
    assert read(save(text)).columns == {"x": [1, 3], "y": [2, 5]}


@pytest.mark.parametrize(
    "rows",
    [
        [[0, 1], [0.1, 1.11], [0.2, 1.22], [0.3, 1.35]],
        [[0, 100], [10, 50], [11, 48], [12, 47]],
        [[0, 1, 2], [1, 2, 3], [2, 5, 4], [3, 10, 8]],
    ],
)
def test_a_first_row_of_data_is_not_a_header(save, read, rows):
    found = read(save("".join(",".join(map(str, row)) + "\n" for row in rows)))
    assert list(found.columns.values()) == np.transpose(rows).tolist()


@pytest.mark.parametrize("header", ["0,1", "2019,2020", "x,2020"])
def test_numbers_as_names(save, read, header):
    found = read(save(f"{header}\n1.0,2.5\n2.0,3.5\n3.0,4.5\n"))
    assert found.columns == dict(zip(header.split(","), [[1, 2, 3], [2.5, 3.5, 4.5]], strict=True))
    assert "taken as column names" in found.notes


def test_one_column_with_decimal_commas(save):
    (piece,) = open_table(save("x\n1,5\n2,25\n")).pieces({"x": "number"})
    assert [batch["x"].tolist() for batch in piece.batches(Reading())] == [[1.5, 2.25]]


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("x;y\n1,200;2\n2,500;3\n", [1.2, 2.5]),
        ("x;y\n950;2\n2.500;3\n", [950, 2500]),
        ("x\ty\n950\t2\n2,500\t3\n", [950, 2500]),
        ("x\ty\n1.200\t2,5\n2.500\t3\n", [1200, 2500]),
        ("x\ty\n1.200\t2\n2.500\t3\n", [1.2, 2.5]),
        ("x,y\n12.5%,1\n7%,2\n", [0.125, 0.07]),
        ("x,y\n(5),1\n6-,2\n", [-5, -6]),
        ("x,y\n $(5.50),1\n $   6.00 ,2\n $ -   ,3\n", [-5.5, 6, 0]),
        ("x;y\n1,5;1\n#VALEUR!;2\n#¡DIV/0!;3\n", [1.5, None, None]),
    ],
)
def test_marks_in_numbers(save, read, text, x):
    assert read(save(text)).columns["x"] == x


def test_labels_that_start_like_comments(save, read):
    text = "k,y\n#ff0000,1\nred,2\n#12,3\n#red,9\nred,4\n"
    assert read(save(text)).columns == {"k": ["#ff0000", "red", "#12", "red"], "y": [1, 2, 3, 4]}


def test_a_long_preamble_and_units_in_aligned_names(save, read):
    text = "# a setting\n" * 3000 + "t (s) rate (1/s)\n1 2\n3 5\n"
    assert read(save(text)).columns == {"t (s)": [1, 3], "rate (1/s)": [2, 5]}


def test_an_unlabelled_total_is_announced(save, read):
    assert "looks like totals" in read(save("x,y\n1,2\n2,4\n3,7\n6,13\n")).notes


@pytest.mark.parametrize("levels", [["狄慨珐菲", "São"], ["Lamu 👨‍🔧 ✅", "São Paulo"]])
def test_utf8_is_not_taken_for_a_code_page(save, read, levels):
    found = read(save("k,y\n" + "".join(f"{level},1\n" for level in levels * 5)))
    assert found.columns["k"] == levels * 5


@pytest.mark.parametrize(
    ("encoding", "levels"),
    [
        ("cp1252", ["coût à", "coût à"]),
        ("cp1252", ["£", "±"]),
        ("cp1252", ["Año", "débit"]),
        ("utf-8", ["Łódź", "±"]),
        ("utf-8", ["Ω", "x"]),
        ("utf-16", ["’", "£"]),
    ],
)
def test_a_few_letters_among_digits(save, read, encoding, levels):
    rows = "".join(f"{level},0.{row}\n" for row, level in enumerate(levels * 15))
    assert read(save(f"k,y\n{rows}", encoding=encoding)).columns["k"] == levels * 15


@pytest.mark.parametrize(
    "text",
    [
        "air flow\ty\n1\t1.5\t2\n2\t3.5\t5.5\n",
        "air flow\t\ty\n1.5\t\t2\n3.50000000\t5.5\n",
        "air flow  y\n--------  ---\n1.5       2\n3.5       5.5\n",
        "air flow  y\n(l/s)     (m)\n1.5       2\n3.5       5.5\n",
    ],
)
def test_a_name_with_a_space_stays_whole(save, read, text):
    assert read(save(text)).columns == {"air flow": [1.5, 3.5], "y": [2, 5.5]}


LEVELS = "a,1,2\nb,3,5\na,4,9\nb,7,1\n"


@pytest.mark.parametrize(
    ("text", "y"),
    [
        ("Trial 7\na 2\nb 5\na 9\nb 1\n", [2, 5, 9, 1]),
        ("Run 7\n" + LEVELS.replace(",", " "), [2, 5, 9, 1]),
        ("table 2\nchair 5\ntable 9\nchair 1\n", [2, 5, 9, 1]),
        ("c 7\na 2\nb 5\na 9\nb 1\n", [7, 2, 5, 9, 1]),
        ("Device,XY\nGain,10\n[Data]\nk,x,y\n" + LEVELS * 2, [2, 5, 9, 1] * 2),
    ],
)
def test_titles_that_look_like_data(save, read, text, y):
    assert list(read(save(text)).columns.values())[-1] == y


def test_a_word_in_the_first_row_does_not_make_it_the_header(save, read):
    with pytest.raises(DataError, match="line 2, column 'y': 'failed' is not a number"):
        read(save("k,y\na,failed\n" + "a,1\nb,2\n" * 3))


@pytest.mark.parametrize("n_copies", [1, LONG // 4])
@pytest.mark.parametrize(
    ("footer", "kept", "phrase"),
    [
        ("Gesamtergebnis,15,17\n", [], "'Gesamtergebnis' row left out"),
        ("All,15,17\n", [], "'All' row left out"),
        ("Mean,3.75,4.25\nSD,2.5,3.6\nn,4,4\n", [], "'n' row left out"),
        ("Min,1,1\nMax,7,9\n", [], "'Max' row left out"),
        ("Mean,3.75,4.25\nn,40,40\nMax,7,9\n", [], "'Max' row left out"),
        ("Max,5,6\n", [6], "'Max' are used as data"),
        ("N,5,6\n", [6], ""),
        ("Mean,3.75,4.25\nSkew,0,1\n", [4.25, 1], "'Mean' are used as data"),
    ],
)
def test_summaries_under_a_column_of_text(save, read, n_copies, footer, kept, phrase):
    found = read(save("k,x,y\n" + LEVELS * n_copies + footer))
    assert found.columns["y"] == [2, 5, 9, 1] * n_copies + kept
    assert phrase in found.notes


def test_a_named_encoding(save, read):
    path = save("k,y\n東京,1\n東京,2\n", encoding="shift_jis")
    assert read(path, encoding="shift_jis").columns["k"] == ["東京"] * 2
    with pytest.raises(DataError, match="'klingon' is not an encoding"):
        read(path, encoding="klingon")


@pytest.mark.parametrize("n_rows", [50, LONG // 4])
def test_floats_are_correctly_rounded(save, read, n_rows):
    digits = np.random.default_rng(0).integers(10**17, 10**18, (n_rows, 2))
    cells = ["9007199254740993.0000000001", *(f"{a}.{b}e-{a % 40}" for a, b in digits.tolist())]
    found = read(save("x,y\n" + "".join(f"{cell},1\n" for cell in cells)))
    assert found.columns["x"] == [float(Fraction(cell)) for cell in cells]


@pytest.mark.parametrize("n_rows", [5, LONG])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("3,oops", ", column 'y': 'oops' is not a number"),
        ("3,inf", ", column 'y': 'inf' is infinite"),
        ("3,4%", ", column 'y': '4%' is not written like the rest"),
        ('3,"4,5"', ", column 'y': '4,5' does not fit the decimal points"),
        ("3", ": found 1 cell where the table has 2 columns"),
        ("3,4,5", ": found 3 cells where the table has 2 columns"),
        ('3,"4', ': a quote (") is opened and never closed'),
    ],
)
def test_an_error_names_its_place(save, read, n_rows, ending, row, message):
    good = ["1,2.5"] * n_rows
    path = save(ending.join(["Title", "", "x,y", *good, row, *good[:5000], ""]))
    with pytest.raises(DataError, match=re.escape(f"table.csv, line {n_rows + 4}{message}")):
        read(path)


@pytest.mark.parametrize("n_rows", [5, LONG])
def test_the_users_spellings_of_missing(save, read, n_rows):
    path = save("x,y\n" + "1,oops\n-200.0,3\n-2e2,4\n" + "1,2\n" * n_rows)
    columns = read(path, na=("oops", "-200")).columns
    assert (columns["x"][:4], columns["y"][:4]) == ([1, None, None, 1], [None, 3, 4, 2])


def test_a_late_fraction_in_whole_numbers(save, read):
    rows = "1,2\n" * LONG
    assert read(save(f"x,y\n{rows}12.75,2\n{rows}")).columns["x"][LONG] == 12.75


@pytest.mark.parametrize("label", ["Total", "Sum", "Mean"])
def test_a_summary_row_amid_long_text_whose_first_column_is_unused(save, read, label):
    rows = "7,1,2\n" * LONG
    found = read(save(f"run,x,y\n{rows}{label},5,9\n{rows}"), features=["x"])
    assert set(found.columns["y"]) == {2}
    assert f"the {label!r} row left out" in found.notes


def test_pieces_share_out_the_rows(save, monkeypatch):
    monkeypatch.setattr("polyridge.tables.formats.text.PART_BYTES", 100_000)
    path = save("x,y\r\n" + "".join(f"{row},1\r\n" for row in range(LONG)) + "Total,5\r\n")
    pieces = pickle.loads(pickle.dumps(open_table(path).pieces({"x": "number"}, split=True)))
    done = []
    rows = [x for p in pieces for batch in p.batches(Reading(done.append)) for x in batch["x"]]
    assert rows == list(range(LONG))
    assert len(pieces) == 3
    assert sum(done) == sum(piece.size for piece in pieces)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows of data"),
        ("x,y\n1,2\n".encode("utf-16-le"), "--encoding utf-16-le"),
        ("x,y\n1,2\n".encode("utf-16-be"), "without a byte-order mark"),
        ("x,y\n1,2\n".encode("utf-32"), "--encoding utf-32"),
        ("<html><table>", "holds HTML"),
        (gzip.compress(b"x,y\n1,2\n", mtime=0)[:-9], "cut short"),
        ("x\ty\n1,500\t2\n2,500\t3\n", "line 2, column 'x': '1,500' could be 1500 or 1.5"),
        ("x,y\n1,5,2,5\n2,5,3,5\n", "line 2: .* decimal comma"),
        ("x,y\n<0.5,<0.1\n2,4\n3,7\n", "line 2, column 'x': '<0.5' is not a number"),
        ("flow rate y\n1 2\n3 4\n", "3 names, .* above 2 columns"),
        ("1," * 16_384 + "1\n", "16,385 columns, and the limit is 16,384"),
        ("x,y\n" + "1" * (1 << 21), "line 2: the row is longer than the limit of 1,048,576"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_cause(save, read, content, message):
    with pytest.raises(DataError, match=message):
        read(save(content))


@pytest.mark.parametrize("n_rows", [5, LONG])
@pytest.mark.parametrize("cell", ["-nan(ind)", "nan(snan)", "-1.#IND00", "1.#QNAN", "*****"])
def test_what_c_and_fortran_print_for_no_number(save, read, cell, n_rows):
    rows = "1,2.5\n" * n_rows
    assert read(save(f"x,y\n{rows}1,{cell}\n{rows}")).columns["y"][n_rows] is None


@pytest.mark.parametrize("n_rows", [5, LONG])
@pytest.mark.parametrize("n_dittos", [1, 2, 3])
@pytest.mark.parametrize("row", ["{x},{note},2.5\n", "{x},2.5,{note}\n"])
def test_ditto_marks_swallow_no_rows(save, read, row, n_dittos, n_rows):
    notes = ["ok"] * n_rows + ['"', "ok"] * n_dittos + ["ok"] * n_rows
    rows = "".join(row.format(x=x, note=note) for x, note in enumerate(notes))
    path = save(row.format(x="x", note="note").replace("2.5", "y") + rows)
    assert read(path, "y", ["x"]).columns["x"] == list(range(len(notes)))


@pytest.mark.parametrize("n_rows", [5, LONG])
def test_stray_quotes_that_enclose_rows_are_announced(save, read, n_rows):
    rows = "1,2.5,ok\n" * n_rows
    path = save(f'x,y,note\n{rows}1,2,"big\n1,2,ok\n1,2,pipe 6"\n{rows}')
    assert f"line {n_rows + 2} makes one cell" in read(path, "y", ["x"]).notes


def test_a_cell_that_starts_with_a_line_break_is_no_ditto(save, read):
    assert read(save('x,y,note\n1,2,"\nfine"\n3,5,\n'), "y", ["x"]).columns["y"] == [2, 5]


@pytest.mark.parametrize("label", ["a", "é"])
@pytest.mark.parametrize("n_rows", [5, LONG])
def test_a_stretch_of_nul_bytes_is_announced(save, read, n_rows, label):
    rows = f"{label},1234,2.5\n" * n_rows
    found = read(save(f"k,x,y\n{rows}{chr(0) * 4096},34,2.5\n{rows}"), "y", ["x"])
    assert found.columns["x"] == [1234] * 2 * n_rows
    assert re.search(rf"NUL bytes .* line {n_rows + 2}: rows are lost", found.notes)


@pytest.mark.parametrize(
    ("cells", "x", "phrase"),
    [
        (["0", "1,5 kg", "2 kg", "2kg"], [0, 1.5, 2, 2], "numbers in kg"),
        (["-5 °C", "20 °C"] * 2, [-5, 20] * 2, "numbers in °C"),
        (["500 g", "1 kg"] * 2, ["500 g", "1 kg"] * 2, "its units differ (g, kg)"),
        (["1197 CC", "998 CC"] * 2, [1197, 998] * 2, "numbers in CC"),
        (["1 year", "2 years"] * 2, [1, 2] * 2, "numbers in year"),
        (["1 Male"] * 9 + ["2 Female"], ["1 Male"] * 9 + ["2 Female"], ""),
        (["12 PM", "1 PM"] * 2, ["12 PM", "1 PM"] * 2, ""),
        (["1Story", "2Story"] * 2, ["1Story", "2Story"] * 2, ""),
        (["4,5*", "3", "2,5#", "7 †"], [4.5, 3, 2.5, 7], "the mark * after numbers"),
        (["1st", "2nd"] * 2, ["1st", "2nd"] * 2, ""),
    ],
)
def test_numbers_with_a_unit(save, read, cells, x, phrase):
    found = read(save("x;y\n" + "".join(f"{cell};1\n" for cell in cells)))
    assert found.columns["x"] == x
    assert phrase in found.notes


def test_a_typed_unit_says_nothing_of_the_other_columns_marks(save, read):
    assert read(save("x;y\n0.5 kg;1,985\n1.5 kg;2,912\n")).columns["y"] == [1.985, 2.912]


@pytest.mark.parametrize("n_rows", [20, LONG])
@pytest.mark.parametrize("odd", ["5 km/kg", "kmpl", "null kmpl"])
def test_the_odd_other_unit_is_blank(save, read, n_rows, odd):
    found = read(save("x,y\n" + "18.6 kmpl,1\n9 kmpl,1\n" * n_rows + f",1\n{odd},1\n0,1\n"))
    assert found.columns["x"] == [18.6, 9] * n_rows + [None, None, 0]
    assert "not in kmpl read as blank" in found.notes


@pytest.mark.parametrize(
    ("kind", "training", "notation", "new", "values"),
    [
        ("number", ["18 kmpl"], "kmpl", ["5 km/kg", "6 km/kg", "7 kmpl"], [None, None, 7]),
        ("date", ["2/19/12"], "month first", ["1/2/70"], [1]),
        ("date", ["19/2/12"], "day first", ["1/2/70"], [31]),
        ("date", [20240101, 20240102, 20240105], "digits", [19700103], [2]),
    ],
)
def test_new_rows_are_read_as_the_training_rows_were(kind, training, notation, new, values):
    assert open_table({"x": training}).survey.notation("x", kind) == notation
    table = open_table({"x": new})
    table.survey.expected["x"] = notation
    (batch,) = table.pieces({"x": kind})[0].batches(Reading())
    np.testing.assert_array_equal(batch["x"], np.array(values, float))


def test_a_tilde_is_missing_in_orange_alone(save, read):
    rows = "~\ta\t1\n2\t~\t2\n3\ta\t3\n"
    columns = read(save("x\tk\ty\nc\td\tc\n\t\tclass\n" + rows)).columns
    assert (columns["x"], columns["k"]) == ([None, 2, 3], ["a", None, "a"])
    assert read(save("x\tk\ty\n" + rows), "y", ["k"]).columns["k"] == ["a", "~", "a"]
