"""One table inside the layouts of many programs, short and long, and the flags that place it."""

import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyridge.errors import DataError
from polyridge.tables import Reading, open_table


def points(n_rows):
    return [i + 1.5 for i in range(n_rows)], [(7 * i % 11) / 4 + 0.125 + i for i in range(n_rows)]


def filled(template, n_rows):
    """The template, with each line that starts with > written once for each point."""
    rows = list(enumerate(zip(*points(n_rows), strict=True)))
    lines = []
    for line in template.split("\n"):
        if line.startswith("> "):
            lines += [line[2:].format(i=i, x=x, y=y, other=y + 900.5) for i, (x, y) in rows]
        else:
            lines.append(line)
    return "\n".join(lines)


REFERENCE_SET = """Reference sets
Set Name:  Beam (Beam.dat)

File Format:   ASCII
               Certified Values  (lines 31 to 46)
               Data              (lines 61 to 96)

Data:          1 Response Variable (y)
               1 Predictor Variable (x)
               36 Observations

Model:         3 Parameters (B0,B1,B2)
               y = B0 + B1*x + B2*(x**2)

                                          Standard Deviation
     Parameter          Estimate             of Estimate

        B0      0.123456789012345E-03    0.112233445566778E-03
        B1      0.234567890123456E-06    0.223344556677889E-09
        B2     -0.345678901234567E-14    0.334455667788990E-16
        B3      0.123456789012345E-03    0.112233445566778E-03
        B4      0.123456789012345E-03    0.112233445566778E-03

     Residual
     Standard Deviation   0.200000000000000E-03

     R-Squared            0.999999900000000

Source of Degrees of     Sums of               Mean
Variation  Freedom       Squares              Squares           F Statistic

Regression    2     15.0000000000000       7.50000000000000    185000000.000000
Residual     37     0.150000000000000E-05  0.40000000000000E-07


"""
LABVIEW = """LabVIEW Measurement\t
Writer_Version\t2
Reader_Version\t2
Separator\tTab
Decimal_Separator\t.
Date\t2024/03/14
Time\t17:18:18.9389
***End_of_Header***\t
\t
Channels\t2\t\t
Samples\t100\t100\t
Date\t2024/03/14\t2024/03/14\t
Time\t17:18:18.9389\t17:18:18.9389\t
Y_Unit_Label\tVolts\tVolts\t
X_Dimension\tTime\tTime\t
X0\t0.0000000000000000E+0\t0.0000000000000000E+0\t
Delta_X\t1.000000\t1.000000\t
***End_of_Header***\t\t\t
X_Value\tUntitled\tUntitled 1\tComment
"""
SETTINGS = "".join(f"Setting {n},{n}.5\n" for n in range(40))
UNNAMED = "column1", "column2"

# Each with the names of x and y.
LAYOUTS = {
    "reference set": (REFERENCE_SET + "Data:       y          x\n>   {y}    {x}\n   \n", "x", "y"),
    "reference set, ruled": (REFERENCE_SET + "Data:     y    x\n\n>   {y}  {x}\n", "x", "y"),
    "labview": (LABVIEW + "> {x}\t{other}\t{y}\n", "X_Value", "Untitled 1"),
    "labview without x": (LABVIEW + "> \t{x}\t{y}\n", "Untitled", "Untitled 1"),
    "labview with commas": (
        LABVIEW.replace("\t", ",") + "> {x},{other},{y}\n",
        "X_Value",
        "Untitled 1",
    ),
    "banner": (
        "Data from run.txt Node\n\nDate: Thu Mar 14 10:00:00 CET 2024\nUser: lab\n"
        "Integration Time (sec): 1.000000E-1\nScans to average: 1\nXAxis mode: Wavelengths\n"
        ">>>>>Begin Spectral Data<<<<<\n> {x}\t{y}\n>>>>>End Spectral Data<<<<<\n",
        *UNNAMED,
    ),
    "keys above and below": (
        "TITLE\tfilm\nDATA TYPE\tULTRAVIOLET SPECTRUM\nDATE\t24/03/14\nXUNITS\tNANOMETERS\n"
        "YUNITS\tABSORBANCE\nFIRSTX\t  800.0\nNPOINTS\t 12\nMINY\t 0.1\nXYDATA\n> {x}\t{y}\n\n"
        "##### Extended Information\n[Comments]\nSample name\tfilm\nGain\t2\n",
        *UNNAMED,
    ),
    "words above a banner": ("Mode\tAbs\nLamp\tD2\n[Data]\n> {x}\t{y}\n", *UNNAMED),
    "one value a line": (
        "PE UV SUBTECH SPECTRUM ASCII\n-1\nfilm.sp\n24/03/14\n10:00:00.00\n\n350.0\n1\n0\n"
        "#HDR\n-1\n-1\n#GR\nnm\nA\n1.0\n0.0\n800.0\n#DATA\n> {x}\t{y}\n",
        *UNNAMED,
    ),
    "trailer": (
        "film,,\nWavelength (nm),Abs,\n> {x},{y},\n\nfilm,\n"
        "Collection Time: 3/14/2024 10:00:00 AM\n"
        "Scan Software Version: 5.0\nParameter List :\nStart (nm)  800.0\nStop (nm)  200.0\n",
        "Wavelength (nm)",
        "Abs",
    ),
    "quoted title": (
        '"film - RawData"\n"Wavelength nm.","Abs."\n> {x},{y}\n',
        "Wavelength nm.",
        "Abs.",
    ),
    "padded semicolons": (
        "Integration time [ms]: 10.0\nAveraging Nr. [scans]: 5\n\nWave   ;Sample   ;Dark\n"
        "[nm]   ;[counts] ;[counts]\n\n> {x};  {y};  {other}\n",
        "Wave",
        "Sample",
    ),
    "sections": (
        "[SpectrumHeader]\n#Date;20240314\n#Points;12\n[Data]\n> {x};{y}\n[EndOfFile]\n",
        *UNNAMED,
    ),
    "potentiostat": (
        "Mar. 14, 2024   10:00:00\nCyclic Voltammetry\nFile: cv.bin\n\nInit E (V) = 0\n"
        "High E (V) = 0.6\nScan Rate (V/s) = 0.1\n\nSegment 1:\nEp = 0.261V\n\n"
        "Potential/V, Current/A\n\n> {x}, {y}\n",
        "Potential/V",
        "Current/A",
    ),
    "counted header": (
        "ASCII FILE\nNb header lines : 12\n\nCyclic Voltammetry\n\nRun on channel : 1\n"
        "Ei (V)              0.000\ndE/dt               20.000\nLoop 0 from point 0 to 11\n\n"
        "mode\tox/red\ttime/s\t<I>/mA\t\n> 2\t1\t{x:E}\t{y:.8E}\n",
        "time/s",
        "<I>/mA",
    ),
    "two curves": (
        "EXPLAIN\nTAG\tCV\nVINIT\tPOTEN\t0.0\tF\tInitial E (V)\nOCVCURVE\tTABLE\t3\n"
        "\tPt\tT\tVm\n\t#\ts\tV\n> \t{i}\t{x}\t{other}\nEOC\tQUANT\t0.2\tOpen Circuit (V)\n"
        "CURVE\tTABLE\n\tPt\tT\tVf\tIm\tOver\n\t#\ts\tV vs. Ref.\tA\tbits\n"
        "> \t{i}\t{x}\t{other}\t{y}\t...........\nEXPERIMENTABORTED\tTOGGLE\tT\tAborted\n",
        "T",
        "Im",
    ),
    "logger as wide as its first line": (
        '"TOA5","site","CR300","A7","os","CPU:p","sig","Hourly"\n'
        '"TIMESTAMP","RECORD","Batt","Air","RH","Rain","Wind","Dir"\n'
        '"TS","RN","Volts","Deg C","%","mm","meters/second","degrees"\n'
        '"","","Min","Avg","Smp","Tot","WVc","WVc"\n'
        '> "2024-03-14 10:00:00",{i},{x},{y},50.5,0,"NAN",3\n',
        "Batt",
        "Air",
    ),
    "logger with events": (
        '"Plot Title: 1234"\n"#","Temp, °F","Lux","Coupler","End Of File"\n> {i},{x},{y},,\n',
        "Temp, °F",
        "Lux",
    ),
    "logger with few units": (
        '"TIMESTAMP","RECORD","a","b","c"\n"TS","RN","","",""\n"","","Smp","Smp","Smp"\n'
        '> "2024-03-14 10:00:00",{i},{x},{y},1\n',
        "a",
        "b",
    ),
    "unknown unit": ("Time,Signal\nsec,pixels\n> {x},{y}\n", "Time", "Signal"),
    "names with units": ("Run,Heating\ntime/s,Temp (°C)\n> {x},{y}\n", "time/s", "Temp (°C)"),
    "units in every cell": ("Spring\n\nx,y\n> {x} kg,{y} mm\n", "x", "y"),
    "units before a tab": ("x\ty\n> {x} kg\t{y}\n", "x", "y"),
    "marked names": ("// x y\n> {x} {y}\n", "x", "y"),
    "oscilloscope": ("X,CH1,Start,Increment,\nSequence,Volt,-6e-3,1e-5\n> {x},{y},\n", "X", "CH1"),
    "test machine": (
        'Results Table 1\n,Maximum Load,Modulus\n,(N),(MPa)\n"1","512.5","210.0"\n\n'
        'Time,Extension,Load\n(s),(mm),(N)\n> "{i}","{x}","{y}"\n',
        "Extension",
        "Load",
    ),
    "settings right above": (SETTINGS + "> {x},{y}\n", *UNNAMED),
    "settings, then names": (SETTINGS + "x,y\n> {x},{y}\n", "x", "y"),
    "settings, names, a gap": ("Gain:,2.5\nMode:,fast\nx,y\n\n> {x},{y}\n", "x", "y"),
    "settings, names, a comment": (SETTINGS + "x,y\n# checked\n> {x},{y}\n", "x", "y"),
    "units one space apart": ("Mode fast\nx y\n(mm) (V)\n> {x} {y}\n", "x", "y"),
    "a comment above commas": ("# my data\n> {x},{y}\n", *UNNAMED),
    "network analyzer": (
        "!Date: today\n!Freq\tS11:Cal(ON)\n# Hz S dB R 50\n> {x}\t{y}\t{other}\n",
        *UNNAMED,
    ),
    "settings of words": ("Operator,Ada\nSample,gel\nMode,sweep\n\n> {x},{y}\n", *UNNAMED),
    "long preamble": (
        "".join(f'*KEY_{n} "{n}"\n' for n in range(600)) + "*START\n> {x} {y} 1.0\n*END\n",
        *UNNAMED,
    ),
    "count above": ("12\n>  {x}  {y}\n", *UNNAMED),
    "sentence": ("# Measured by hand\n> {x} {y} 0.5\n", *UNNAMED),
    "labelled comment": ("# Scan 4\n# Columns: x y\n> {x} {y}\n", "x", "y"),
    "other comment mark": ("! made by rig 2\n! gain 1.5, offset 2\nx y\n> {x} {y}\n", "x", "y"),
    "results below": ("x,y\n> {x},{y}\n,\nFit,\nslope,2.5\noffset,0.5\n", "x", "y"),
    "unknowns below": (
        "id,x,y\n> S{i},{x},{y}\n,,\nUnknowns,,\nU1,2.5,3.5\nU2,1.5,2.5\n",
        "x",
        "y",
    ),
    "titled spectra": ("Sample\nx,y\n> {x},{y}\nDark\nx,y\n> {x},{other}\n", "x", "y"),
    "numbered spectra": (
        "Scan 1\n> {x} {y}\n\nScan 2\n> {x} {other}\n\nScan 3\n> {x} {other}\n",
        *UNNAMED,
    ),
    "commented spectra": (
        "##TITLE=a\n> {x}, {y}\n##END=\n##TITLE=b\n> {x}, {other}\n##END=\n",
        *UNNAMED,
    ),
    "wider table below": ("x,y\n> {x},{y}\n\n1,2,3\n4,5,6\n", "x", "y"),
    "arff": (
        "% a, b\n@RELATION r\n\n"
        "@ATTRIBUTE 'load 1' REAL\n@attribute k {a, b}\n@attribute y numeric\n\n"
        "@DATA\n> {x},a,{y}\n%\n",
        "load 1",
        "y",
    ),
}


@pytest.mark.parametrize("n_rows", [4, 12, 3000])
@pytest.mark.parametrize("name", LAYOUTS)
def test_the_table_is_found(save, read, name, n_rows):
    template, x, y = LAYOUTS[name]
    columns = read(save(filled(template, n_rows)), y, [x]).columns
    assert (columns[x], columns[y]) == points(n_rows)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("name", sorted(LAYOUTS.keys() - {"two curves"}))
def test_the_table_is_found_with_no_column_named(save, name, ending):
    template, x, y = LAYOUTS[name]
    table = open_table(save(filled(template, 12).replace("\n", ending)))
    (piece,) = table.pieces({x: "number", y: "number"})
    (batch,) = piece.batches(Reading())
    assert (batch[x].tolist(), batch[y].tolist()) == points(12)


@pytest.mark.parametrize("name", ["trailer", "unknowns below", "results below", "banner"])
def test_the_end_of_a_table_beyond_the_part_searched(save, read, monkeypatch, name):
    monkeypatch.setattr("polyridge.tables.formats.text._HEAD_BYTES", 20_000)
    template, x, y = LAYOUTS[name]
    found = read(save(filled(template, 12_000)), y, [x])
    assert (found.columns[x], found.columns[y]) == points(12_000)
    assert "under the table skipped" in found.notes


@pytest.mark.parametrize(
    ("between", "phrase"),
    [
        ("Logger restarted", "lines of text among the rows skipped (--lines"),
        ("\nBench log page 2\nx,y\ns,V", "repeated header skipped"),
        ("# paused\n# gain 2", "comment lines skipped"),
    ],
)
def test_an_interrupted_log_is_one_table(save, read, between, phrase):
    found = read(save(f"Bench log page 1\nx,y\ns,V\n1,2\n2,3\n{between}\n3,5\n4,6\n"))
    assert found.columns == {"x": [1, 2, 3, 4], "y": [2, 3, 5, 6]}
    assert phrase in found.notes


@pytest.mark.parametrize("between", ["", "# run 2", "x,y"])
def test_replicates_are_one_table_and_said_to_be(save, read, between):
    found = read(save(f"x,y\n1,2\n2,3\n{between}\n1,2.5\n2,3.5\n"))
    assert found.columns["y"] == [2, 3, 2.5, 3.5]
    assert "2 series read as one table (--lines" in found.notes


def test_a_few_numbers_after_a_gap_are_pointed_out(save, read):
    text = filled("x,y\n> {x},{y}\n,\n0.5,0.01\n0.002,0.003\n", 8)
    assert "after the gap at line 10 read as data (--lines" in read(save(text)).notes


@pytest.mark.parametrize("n_settings", [2, 3, 12])
def test_settings_under_labelled_values_are_pointed_out(save, read, n_settings):
    settings = "".join(f"Gain {letter},4\n" for letter in "abcdefghijkl"[:n_settings])
    found = read(save(f"sample,mass\nA,1.2\nB,2.3\nC,3.1\n\n{settings}"))
    assert "after the gap at line 5 read as data (--lines" in found.notes


def test_results_beside_the_table_are_no_target(save, read):
    text = "x,y,,slope,2.5\n1,2,,offset,0.5\n2,3,,,\n3,5,,,\n4,6,,,\n"
    assert read(save(text)).columns == {"x": [1, 2, 3, 4], "y": [2, 3, 5, 6]}


def test_a_table_on_its_side(save, read):
    path = save("Spring\nload,kg,1,2,3,4,5\nstretch,mm,2,4,6,8,11\n")
    assert read(path).columns == {"load": [1, 2, 3, 4, 5], "stretch": [2, 4, 6, 8, 11]}
    assert read(path, header=0).columns["column7"] == [5, 11]


TWO = "Heating\nt,length\ns,mm\n1,2\n2,3\n3,5\n\nCooling\nt,ohms\n1,7\n2,8\n"


@pytest.mark.parametrize(
    "pack",
    [str.encode, lambda text: gzip.compress(text.encode()), lambda text: text.encode("utf-16")],
)
@pytest.mark.parametrize(
    ("options", "columns"),
    [
        ({"lines": "8:"}, {"t": [1, 2], "ohms": [7, 8]}),
        ({"lines": ":5"}, {"t": [1, 2], "length": [2, 3]}),
        ({"lines": "5:6"}, {"column1": [2, 3], "column2": [3, 5]}),
        ({"lines": "5:6", "header": 2}, {"t": [2, 3], "length": [3, 5]}),
        ({"lines": "2:99", "header": 9}, {"t": [1, 2], "ohms": [7, 8]}),
        ({"header": 9}, {"t": [1, 2], "ohms": [7, 8]}),
        ({"header": 3}, {"s": [1, 2, 3], "mm": [2, 3, 5]}),
        ({"header": 4}, {"1": [2, 3], "2": [3, 5]}),
        ({"header": 0}, {"column1": [1, 2, 3], "column2": [2, 3, 5]}),
    ],
)
def test_lines_and_header(save, read, pack, options, columns):
    assert read(save(pack(TWO)), **options).columns == columns


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_lines_deep_in_a_long_file(save, read, pack):
    path = save(pack(("x,y\r\n" + "".join(f"{n},1\r\n" for n in range(2, 90_000))).encode()))
    assert read(path, lines="30000:80000", header=1).columns["x"] == list(range(30_000, 80_001))


def test_lines_join_what_was_read_apart(save, read):
    path = save(filled(LAYOUTS["titled spectra"][0], 5))
    assert "--lines picks another, or joins them" in read(path).notes
    assert read(path, lines="1:").columns["x"] == points(5)[0] * 2


def test_no_header_keeps_a_first_row_that_looks_like_one(save, read):
    assert read(save("2019,2020\n1,2\n2,3\n3,4\n"), header=0).columns["column2"] == [2020, 2, 3, 4]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lines": "5"}, "'5' is not a range of lines.*--lines 5:40"),
        ({"lines": "0:5"}, "not a range of lines"),
        ({"lines": "6:5"}, "not a range of lines"),
        ({"lines": "50:"}, "has nothing on lines 50:.*--lines"),
        ({"header": -1}, "--header is -1"),
        ({"header": 7}, "nothing on line 7"),
        ({"header": 70}, "nothing on line 70"),
        ({"header": 11}, "no rows of data"),
        ({"header": 9, "lines": "2:5"}, "leaves no row"),
        ({"target": "mass"}, "no column 'mass'.*lines 2:6.*--lines and --header"),
    ],
)
def test_refusals_name_the_flag(save, read, options, message):
    with pytest.raises(DataError, match=message):
        read(save(TWO), **options)


def test_a_table_in_memory_has_no_lines(read):
    with pytest.raises(DataError, match="has no lines"):
        read({"x": [1, 2], "y": [2, 3]}, lines="1:")


def test_a_remark_under_the_first_row_does_not_end_the_table(save, read):
    found = read(save("x,y\n0,1\nlamp changed\n1,2\n2,3\n3,5\n"), "y", ["x"])
    assert found.columns["y"] == [1, 2, 3, 5]


def test_unknown_units_that_repeat_are_not_names(save, read):
    found = read(save("x,y,z\nsteps,widgets,widgets\n1,2,3\n2,3,4\n3,5,6\n"), "y", ["x"])
    assert found.columns["y"] == [2, 3, 5]


def test_a_few_numbers_among_labels_are_not_the_table(save):
    table = open_table(save("city,code\nOslo,A1\nRome,12\nBern,B2\nLima,C3\nKiev,D3\n"))
    assert tuple(table.columns) == ("city", "code")


def test_titled_groups_under_one_header_are_one_table(save, read):
    text = "k,x,y\nDry,,\na,1,2\nb,2,3\n,,\nWet,,\na,3,5\nb,4,6\nb,5,8\n"
    assert list(filter(None, read(save(text), "y", ["x"]).columns["y"])) == [2, 3, 5, 6, 8]


@given(st.lists(st.sampled_from(["1.0", "2.0", "dev", "beta", "NA"]), min_size=6), st.booleans())
def test_labels_that_look_like_numbers_do_not_cut_the_table(tmp_path_factory, labels, first):
    path = tmp_path_factory.getbasetemp() / "labels"
    rows = [["k", "y"], *([label, f"{row}.5"] for row, label in enumerate(labels))]
    path.write_text("".join(",".join(row if first else row[::-1]) + "\n" for row in rows))
    (piece,) = open_table(path).pieces({"y": "number"})
    assert [len(batch["y"]) for batch in piece.batches(Reading())] == [len(labels)]


@pytest.mark.parametrize(
    ("text", "column", "values"),
    [
        # A label whose value is missing, among labels that look like numbers.
        (
            "grade,mass\n1.0,2.5\n2.0,3.5\nbeta,NA\ndev,4.5\nbeta,5.5\n",
            "mass",
            [2.5, 3.5, 4.5, 5.5],
        ),
        # Settings of the table's width under it.
        ("x,y\n1,2\n2,3\n3,5\n\nGain,4\nRate,9\nLamp,2\nSlit,1\n", "y", [2, 3, 5]),
        # Units with a blank corner, under settings.
        ("Mode,fast\nLamp,on\nsample,mass\n,kg\nS1,2\nS2,3\nS3,5\nS4,6\n", "mass", [2, 3, 5, 6]),
        # A dash for a column without a unit, among aligned units.
        ("u k i\n[V] - [mA]\n1 a 2\n2 b 3\n3 a 5\n", "i", [2, 3, 5]),
        # Titled groups under a row of units.
        ("k,y\n,[N]\nDry,\nS1,2\nS2,3\n,\nWet,\nS3,5\nS4,6\n", "y", [2, 3, 5, 6]),
        # An instrument's numbered title over labelled values, and the same word as a label.
        ("Scan 1\nA 2\nB 3\nC 5\nA 6\n", "column2", [2, 3, 5, 6]),
        ("Run 1\nWalk 3\nRun 5\nWalk 6\n", "column2", [1, 3, 5, 6]),
        # Numbered samples are no list of settings, to be passed over for a smaller table.
        ("sample,y\nS1,2\nS2,3\nS3,5\nS4,6\nS5,8\n\na,b\n1,2\n2,5\n", "y", [2, 3, 5, 6, 8]),
    ],
)
def test_short_tables_that_resemble_their_surroundings(save, read, text, column, values):
    assert list(filter(None, read(save(text)).columns[column])) == values
