"""Files as people save them give the clean table, or an error that names the place."""

import bz2
import csv
import datetime
import gzip
import io
import re
import struct
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circumflex as cx
from circumflex.tables.readers.columns import match_column, numeric_column
from places import R_ANSWERS, SHARED
from rds_files import save_rds

FROM_R = R_ANSWERS / "files"
CLEAN = pd.DataFrame(
    {
        "aid": ["None", "null", "N/A", "Müller; très élevé, “so”", np.nan],
        "mental demand": [12, 3, 20, 7, 1],
        "time": [1.5, np.nan, 0.1 + 0.2, -1234.125, 1e-7],
    }
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.fixture(scope="module")
def read(folder):
    def read(content, name="data.csv", **options):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return cx.read_table(folder / name, **options)

    return read


def assert_same(table, expected):
    pd.testing.assert_frame_equal(table, expected, check_exact=True)


def text(table, **options):
    return table.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def german(table):
    return text(table, sep=";", decimal=",")


def padded(table, space):
    rows = csv.reader(text(table).splitlines(keepends=True))
    quoted = (['"' + cell.replace('"', '""') + '"' for cell in row] for row in rows)
    return "".join(",".join(space + cell + space for cell in row) + "\n" for row in quoted)


def blank_row(table, sep=","):
    return sep * (table.shape[1] - 1) + "\n"


TEXT_FORMS = {
    "clean": text,
    "semicolons": german,
    "semicolons with points": lambda table: text(table, sep=";"),
    "tabs": lambda table: text(table, sep="\t"),
    "tabs with decimal commas": lambda table: text(table, sep="\t", decimal=","),
    "quoted decimal commas": lambda table: text(table, decimal=","),
    "all quoted": lambda table: text(table, quoting=csv.QUOTE_ALL),
    "NA": lambda table: text(table, na_rep="NA"),
    "byte-order mark": lambda table: text(table).encode("utf-8-sig"),
    "UTF-16": lambda table: text(table, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "UTF-16 without a mark": lambda table: text(table).encode("utf-16-le"),
    "UTF-16, big-endian": lambda table: text(table).encode("utf-16-be"),
    "CR": lambda table: text(table, lineterminator="\r"),
    "CR CR LF": lambda table: text(table, lineterminator="\r\r\n"),
    "title": lambda table: "Workload study\n" + text(table),
    "titles and a blank": lambda table: "Workload study\nSpring 2019\n\n" + german(table),
    "padded title": lambda table: "Workload study" + blank_row(table, ";") + blank_row(table, ";") + german(table),
    "title with a comma": lambda table: "Workload study, spring 2019\n" + text(table),
    "title with commas": lambda table: "Workload study, Dublin, spring 2019\n" + text(table),
    "title with a comma over semicolons": lambda table: "Workload study, spring 2019\n" + german(table),
    "quoted title": lambda table: '"Workload study, spring 2019"' + blank_row(table) + text(table),
    "sep line": lambda table: "sep=;\n" + german(table),
    "empty rows": lambda table: "\n" + text(table, lineterminator="\n  \n") + blank_row(table),
    "empty columns": lambda table: re.sub(r"(?m)^(?=.)", ",,", text(table, lineterminator=",,\n")),
    "trailing separators below the header": lambda table: text(table, lineterminator=",\n").replace(",\n", "\n", 1),
    "spaces": lambda table: padded(table, " "),
    "non-breaking spaces": lambda table: padded(table, "\xa0").replace(" ", "\xa0"),
    "pandas index": lambda table: text(table, index=True),
}


def save_sav(table, path):
    pyreadstat.write_sav(table, path, row_compress=True)


BINARY_FORMS = {
    "a.XLSX": lambda table, path: table.to_excel(path, index=False, engine="openpyxl"),
    "offset.xlsx": lambda table, path: table.to_excel(path, index=False, startrow=2, startcol=1),
    "a.sav": save_sav,
    "a.rds": save_rds,
}


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def edited_workbook(path, edit):
    with zipfile.ZipFile(workbook(path, data=[["a", "b"], [1, 2], [3, 4]])) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, edit(content) if name.endswith("sheet2.xml") else content)
    return path


@pytest.mark.parametrize("form", TEXT_FORMS)
@pytest.mark.parametrize("columns", [list(CLEAN), ["mental demand", "time"], ["aid", "time"]], ids=len)
def test_each_form_of_text_gives_the_clean_table(read, form, columns):
    table = CLEAN[columns].dropna(how="all")
    assert_same(read(TEXT_FORMS[form](table)), table)


@pytest.mark.parametrize("name", BINARY_FORMS)
def test_each_format_gives_the_clean_table(folder, name):
    table = CLEAN.rename(columns={"mental demand": "mental"}).round(12)
    BINARY_FORMS[name](table, folder / name)
    assert_same(cx.read_table(folder / name), table)


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared")
@pytest.mark.parametrize("name", ["workload/classroom", "workload/nback", "workload/web_tasks", "text/pubmed_causal"])
def test_real_files_saved_again_read_back_equal(read, folder, name):
    table = cx.read_table(SHARED / f"{name}.csv")
    assert table.shape == pd.read_csv(SHARED / f"{name}.csv").shape
    for form in TEXT_FORMS.values():
        assert_same(read(form(table)), table)
    for file, save in BINARY_FORMS.items():
        save(table, folder / file)
        assert_same(cx.read_table(folder / file), table)


@pytest.mark.parametrize(
    ("label", "encoding"),
    [
        *((label, "utf-8") for label in ["°C", "½", "à", "Łódź", "作業負荷"]),
        *(("作業負荷", encoding) for encoding in ["utf-16", "utf-16-le", "utf-16-be", "utf-32"]),
    ],
)
def test_unicode_needs_no_encoding(read, label, encoding):
    assert read(f"aid;time\r\n{label};1,5\r\n".encode(encoding))["aid"][0] == label


@pytest.mark.parametrize(
    ("label", "encoding"),
    [
        ("Müller", "cp1252"),
        ("Łódź", "cp1250"),
        ("низкая", "cp1251"),
        ("עומס", "cp1255"),
        ("作業負荷", "shift_jis"),
        ("élevé", "mac_roman"),
    ],
)
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_no_other_encoding_is_guessed(read, label, encoding, end):
    content = end.join(["aid,n", "x,1", f"{label},2"]).encode(encoding)
    with pytest.raises(cx.InputError, match=r'Line 3 .*UTF-8.*encoding="cp1252"'):
        read(content)
    assert read(content, encoding=encoding)["aid"][1] == label


def test_one_label_never_becomes_two(read):
    with pytest.raises(cx.InputError, match="Line 3 "):
        read("aid,n\nélevé,1\n".encode() + "élevé,2\n".encode("cp1252"))
    assert read("aid,n\nélevé,1\ne\u0301leve\u0301,2\n")["aid"].tolist() == ["élevé"] * 2


def test_options_settle_what_the_file_cannot(read):
    assert read("aid,n\nŁódź,1\n".encode("cp1250"), encoding="cp1250")["aid"][0] == "Łódź"
    assert read("a;b\n1,234;1\n", decimal=",")["a"][0] == 1.234
    assert read("a;b\n1,234;1\n", decimal=".")["a"][0] == 1234
    assert read("a:b\n1:2\n", sep=":").shape == (1, 2)


@given(st.lists(st.floats(allow_nan=False), min_size=1), st.sampled_from([text, german]))
def test_numbers_round_trip_exactly(read, numbers, form):
    assert read(form(pd.DataFrame({"x": numbers, "y": 0.5})))["x"].tolist() == numbers


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a;b\n1.234,5;1.234\n", {"a": [1234.5], "b": [1234]}),
        ('a,b\n"1,234",0.5\n', {"a": [1234], "b": [0.5]}),
        ("a,b\n1.234,−2\n", {"a": [1.234], "b": [-2]}),
        ('a,b\n"1,3",0.5\n', {"a": ["1,3"], "b": [0.5]}),
        ("a,b\n1_0,0x1\n", {"a": ["1_0"], "b": ["0x1"]}),
        ("a,b\nTRUE,T\nFALSE,F\n", {"a": [True, False], "b": ["T", "F"]}),
        ("a,b\n9007199254740993,99999999999999999999\n", {"a": [2**53 + 1], "b": ["9" * 20]}),
        ("mental demand\n1,5\n2,5\n3\n", {"mental demand": [1.5, 2.5, 3]}),
        ("sentence\nI slept 8 hours\nwe did not\n", {"sentence": ["I slept 8 hours", "we did not"]}),
        ("a  b\n1  2.5\n3  4\n", {"a": [1, 3], "b": [2.5, 4]}),
        ("a b\n1 \n3 4 \n", {"a": [1, 3], "b": [pytest.approx(np.nan, nan_ok=True), 4]}),
        ("a;b\n7,5;2.500\n", {"a": [7.5], "b": [2500]}),
        ("a,b\nx;y,1\nx;z,2\n", {"a": ["x;y", "x;z"], "b": [1, 2]}),
        ('a,b\n"x\r\n\r\ny",1\n', {"a": ["x\n\ny"], "b": [1]}),
        ('a,b\n5" screen,1\n7" screen\0,2\n', {"a": ['5" screen', '7" screen'], "b": [1, 2]}),
        ("id,1,2\nx,5,6\n", {"id": ["x"], "1": [5], "2": [6]}),
        ("a, b\nx,y\nv,w\ns,t\n", {"a": ["x", "v", "s"], "b": ["y", "w", "t"]}),
        ("a,b\n\nx,None\ny,1\nz,2\n", {"a": ["x", "y", "z"], "b": ["None", "1", "2"]}),
        ('"x"\n"1" 5\n"2" 7\n', {"x": [5, 7]}),
        ("Study\n\na\n1\n2\n", {"a": [1, 2]}),
        ("Study\n\na,b\nx,y\n", {"a": ["x"], "b": ["y"]}),
        ("Exported:,today\n\na,b\n1,2\n", {"a": [1], "b": [2]}),
        ("TLX,,WP,\na,b,c,d\n1,2,3,4\n", {"a": [1], "b": [2], "c": [3], "d": [4]}),
    ],
)
def test_cells_keep_their_meaning(read, content, expected):
    assert read(content).to_dict("list") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('Title\n\na,b\n1,5\n2,"1,234"\n', r"Row 5, column 'b' holds '1,234', which could be thousands"),
        ("a;b\n1;1.234\n", r"Row 2, column 'b' .* thousands"),
        ("a;b\n1;1,5\n2;2.5\n", r"Row 3, column 'b' holds '2.5'. Row 2, .* one decimal mark"),
        ("a,b,c\n1,2,3\n4,5\n7,8,9\n", r"Row 3 .* column 'c'"),
        ("a,b,c\n1,2,3\n4,5,6,7\n7,8,9\n", r"Row 3 holds '7' in column 4"),
        ("id,time\n1,2,5\n2,3,5\n3,1,5\n", r"Row 2 holds '5' in column 3"),
        ("a,b\nx,y,z\nu,v,w\nx,v,z\n", r"Row 2 holds 'z' in column 3"),
        ("a,,c\n1,2,3\n4,5,6\n", r"Row 2 holds '2' in column 2"),
        ("a,b,a \n1,2,3\n", r"Columns 1 and 3 in row 1 are both named 'a'"),
        ('a,b\n1,x\n2,"y\n3,z\n', r"Row 3, column 2 opens a quote"),
        ('a,b\n1,"x\n2,"y"\n3,z\n', r"Row 2, column 2 opens a quote"),
        ('a,b,c\n1,"x,1\n2,y,2\n3,z",3\n', r"Row 2, column 2 opens a quote"),
        ("1,2\n3,4\n5,6\n", r"Row 1 should name the columns"),
        ("L1,45,60\nL2,4,5\n", r"Row 1 should name the columns"),
        ("id,x\na,1\nb,2\nc,6\nMean,3\nSD,2.6\n", r"Row 5, 'Mean', holds the mean of column 'x'"),
        ("a,b\nms,s\n1,2\n3,4\n", r"Rows 1 and 2 could both be the header.*column 'a'"),
        ("a,b\n,ms\n1,2\n3,4\n", r"Rows 1 and 2 could both be the header.*column 'b'"),
        ("text\nhello, you\nwell, well\nso, what\n", r"Row 2 holds 'you' in column 2"),
        ("", "empty"),
        ("a,b\n", "only a header"),
    ],
)
def test_an_ambiguous_file_is_refused_with_its_place(read, content, message):
    with pytest.raises(cx.InputError, match=f"data.csv: .*{message}"):
        read(content)


@given(st.lists(st.sampled_from([*',;\t\n\n"\\ a1.', "NA", "Total", "sep="]), max_size=40).map("".join))
def test_any_text_is_read_or_clearly_refused(read, content):
    try:
        assert len(read(content)) > 0
    except cx.InputError as error:
        assert error.__cause__ is None


@pytest.mark.parametrize(
    "name", ["write_csv.csv", "write_csv2.csv", "write_table.txt", "write_table.tsv", "plain.rds", "plain_version2.rds"]
)
def test_files_written_by_r(name):
    expected = {
        "aid": ["None", 'map, "old"', np.nan, "très élevé"],
        "mental": [12, 3, 20, 7],
        "time": [1.5, np.nan, 0.125, -2],
        "done": pd.array([True, False, None, True]),
    }
    assert_same(cx.read_table(FROM_R / name), pd.DataFrame(expected))


@pytest.mark.parametrize("content", ['"","a","b"\n"w",1,2\n"x",3,4\n', '"a" "b"\n"w" 1 2\n"x" 3 4\n'])
def test_row_names_become_the_index(read, content):
    assert_same(read(content), pd.DataFrame({"a": [1, 3], "b": [2, 4]}, index=["w", "x"]))


def test_rds_keeps_factors_dates_and_labels():
    table = cx.read_table(FROM_R / "typed.rds")
    expected = {
        "id": [1, 2, 3, 4],
        "band": pd.Categorical(["low", "high", None, "low"], ["low", "medium", "high"], ordered=True),
        "task": pd.Categorical(["b", "a", "b", "NA"], ["b", "NA", "a"]),
        "count": [1, np.nan, 3, 4],
        "scaled": [-1, -1, 1, 1],
        "hand": pd.Categorical(["left", "right", None, "left"], ["right", "left"]),
        "effort": [1, 7, 20, 4],
    }
    assert table.pop("day").dropna().dt.strftime("%F").tolist() == ["2020-02-28", "2020-02-29", "2020-03-01"]
    assert_same(table, pd.DataFrame(expected, index=list("wxyz")))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("repeated_name", "both named 'a'"),
        ("list_column", "'b' is a list"),
        ("list", "no data frame"),
        ("long_sequence", "limit"),
        ("period", "'wait' is a lubridate Period"),
    ],
)
def test_rds_that_is_no_table_is_refused(name, message):
    with pytest.raises(cx.InputError, match=message):
        cx.read_table(FROM_R / f"{name}.rds")


def test_spss_ratings_stay_numbers_and_categories_keep_labels(folder):
    agreement = dict(enumerate(["never", "seldom", "often", "always"], 1))
    pyreadstat.write_sav(
        pd.DataFrame({"ends": [1, 7, 99], "full": [1, 2, 3], "q1": [1, 2, 4], "q2": [2, 2, 3], "aid": [2, 1, 9]}),
        folder / "labels.sav",
        variable_value_labels={
            "ends": {1: "low", 20: "high", 99: "refused"},
            "full": {1: "low", 2: "medium", 3: "high"},
            "q1": agreement,
            "q2": agreement,
            "aid": {1: "voice", 2: "None", 9: "refused"},
        },
        missing_ranges={"ends": [{"lo": 90, "hi": 99}], "aid": [9]},
        variable_measure={"full": "ordinal", "q1": "nominal", "aid": "nominal"},
    )
    expected = {"ends": [1, 7, np.nan], "full": [1, 2, 3], "q1": [1, 2, 4], "q2": [2, 2, 3]}
    aid = pd.Categorical(["None", "voice", None], ["voice", "None"])
    assert_same(cx.read_table(folder / "labels.sav"), pd.DataFrame(expected | {"aid": aid}))
    chosen = cx.read_table(folder / "labels.sav", categories=["full"])
    assert (chosen["full"].tolist(), chosen["aid"][0]) == (["low", "medium", "high"], 2)
    with pytest.raises(cx.InputError, match="'ends' needs a label"):
        cx.read_table(folder / "labels.sav", categories=["ends"])


def test_excel_titles_text_numbers_and_dates(folder):
    day = datetime.datetime(2020, 2, 29)
    rows = [
        ["Study", "2020"],
        [],
        [" a", "b", None, "c", "d"],
        [1.234, "1,05", None, day, True],
        [],
        [" 2", 2, None, day, False],
    ]
    table = cx.read_table(workbook(folder / "a.xlsx", data=rows))
    assert table.to_dict("list") == {"a": [1.234, 2], "b": [1.05, 2], "c": [day, day], "d": [True, False]}


def test_one_of_several_sheets_must_be_chosen(folder):
    path = workbook(folder / "a.xlsx", pilot=[["a"], [1]], main=[["b"], [2]])
    with pytest.raises(cx.InputError, match=r"'pilot', 'main'.*sheet="):
        cx.read_table(path)
    assert list(cx.read_table(path, sheet="main")) == list(cx.read_table(path, sheet=2)) == ["b"]
    with pytest.raises(cx.InputError, match="Did you mean 'main'"):
        cx.read_table(path, sheet="Main")


def test_a_formula_without_a_result_is_no_gap(folder):
    with pytest.raises(cx.InputError, match="Row 3, column B holds a formula"):
        cx.read_table(workbook(folder / "a.xlsx", data=[["a", "b"], [1, 2], [3, "=A3+1"]]))


def test_a_sheet_that_understates_its_size_loses_no_row(folder):
    path = edited_workbook(folder / "a.xlsx", lambda xml: xml.replace(b"A1:B3", b"A1:A2"))
    assert cx.read_table(path).shape == (2, 2)


@pytest.mark.parametrize(
    "edit",
    [
        lambda xml: xml.replace(b"A1:B3", b"A1:XFD1048576"),
        lambda xml: xml.replace(b'<row r="3"', b'<row r="99999999999"'),
        lambda xml: xml + b" " * 70_000_000,
    ],
)
def test_an_absurd_workbook_is_refused(folder, edit):
    with pytest.raises(cx.InputError, match="limit"):
        cx.read_table(edited_workbook(folder / "a.xlsx", edit))


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress])
def test_an_rds_file_that_unpacks_past_the_limit_is_refused(read, compress):
    with pytest.raises(cx.InputError, match="limit"):
        read(compress(bytes(2**20)) * 3000, "a.rds")


def test_an_spss_file_that_claims_too_many_rows_is_refused(read, folder):
    save_sav(CLEAN[["time"]], folder / "a.sav")
    content = bytearray((folder / "a.sav").read_bytes())
    struct.pack_into("<i", content, 80, 10**9)  # the header's count of cases
    with pytest.raises(cx.InputError, match="limit"):
        read(bytes(content), "a.sav")


@pytest.mark.parametrize("name", ["a.XLSX", "a.sav", "a.rds"])
def test_cut_and_misnamed_files_are_refused(read, folder, name):
    BINARY_FORMS[name](cx.workload.simulate(50).drop(columns="band"), folder / name)
    whole = (folder / name).read_bytes()
    for content in (b"", whole[:20], whole[: len(whole) // 2], whole[:-30], b"a,b\n1,2\n"):
        with pytest.raises(cx.InputError, match=name):
            read(content, name)
    with pytest.raises(cx.InputError, match="not text"):
        read(whole, "a.csv")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("absent.csv", {}, "no file"),
        ("old.xls", {}, "Save it as"),
        ("write_csv.csv", {"sheet": 0}, "does not apply"),
        ("write_csv.csv", {"sep": ", "}, "one character"),
        ("write_csv.csv", {"decimal": ";"}, "decimal mark"),
        ("write_csv.csv", {"decimal": ","}, "Row 2, column 'time'"),
        ("write_csv.csv", {"encoding": "ascii"}, "Line 5 is not text in ascii"),
        ("write_csv.csv", {"encoding": "western"}, "not known"),
        ("write_csv.csv", {"na_values": [None]}, "list numbers or text"),
        ("write_csv.csv", {"na_values": {"tim": 1}}, "Did you mean 'time'"),
    ],
)
def test_bad_arguments(name, options, message):
    with pytest.raises(cx.InputError, match=message):
        cx.read_table(FROM_R / name, **options)


def test_a_word_among_numbers_is_named_with_its_row_in_the_file(read):
    table = read("Title\n\nid;effort\n1;1,5\n\n2;NA\n3;n/a\n")
    with pytest.raises(cx.InputError, match=r"'effort'.* row 7 of data.csv holds 'n/a'"):
        numeric_column(table, "effort")
    with pytest.raises(cx.InputError, match="index 2 holds 'n/a'"):
        numeric_column(table.iloc[1:], "effort")
    assert numeric_column(table, "id").tolist() == [1, 2, 3]


def test_a_name_matches_when_only_one_column_fits():
    table = pd.DataFrame(columns=["Mental  Demand ", "effort", "Effort"])
    assert match_column(table, "mental\xa0demand") == "Mental  Demand "
    assert match_column(table, "Effort") == "Effort"
    with pytest.raises(cx.InputError, match="any of 'effort', 'Effort'"):
        match_column(table, "EFFORT")
    with pytest.raises(cx.InputError, match="Unknown column 'skill'"):
        match_column(table, "skill")


def test_rds_keeps_the_gaps_of_numbers_made_text():
    expected = {"real": ["1", np.nan, "3.5"], "whole": ["1", np.nan, "3"]}
    assert_same(cx.read_table(FROM_R / "numbers_as_text.rds"), pd.DataFrame(expected))


def test_rds_compressed_by_zstd_is_refused_for_that(read):
    with pytest.raises(cx.InputError, match=r"zstd.*gzip"):
        read(b"\x28\xb5\x2f\xfd" + bytes(40), "a.rds")


@pytest.fixture(params=["csv", "xlsx"])
def read_rows(request, read, folder):
    """Saves rows of cells with commas between them, or as a sheet."""

    def read_rows(rows, **options):
        if request.param == "xlsx":
            return cx.read_table(workbook(folder / "a.xlsx", data=rows), **options)
        csv.writer(written := io.StringIO()).writerows(rows)
        return read(written.getvalue(), **options)

    return read_rows


def frame(rows):
    return pd.DataFrame(rows[1:], columns=rows[0])


@pytest.mark.parametrize("answers", [[3, 1, 4], ["Agree", "Neutral", "Agree"]])
@pytest.mark.parametrize("identifier", ['{"ImportId":"QID1"}', '{"ImportId":"a","timeZone":"Z"}', "{'ImportId': 'a'}"])
def test_a_qualtrics_export_gives_its_respondents(read_rows, answers, identifier):
    rows = [["Q1", "Q2"], *([answer, answer] for answer in answers)]
    questions = ["How hard was it,\nall in all?", 'Was it "fun"?']
    assert_same(read_rows([rows[0], questions, [identifier] * 2, *rows[1:]]), frame(rows))
    assert_same(read_rows([rows[0], [identifier] * 2, *rows[1:]]), frame(rows))


def test_a_qualtrics_export_without_identifiers(read_rows):
    rows = [["StartDate", "EndDate", "Q1"], ["x", "y", 1], ["x", "y", 2]]
    assert_same(read_rows([rows[0], ["Start Date", "End Date", "How hard?"], *rows[1:]]), frame(rows))


@pytest.mark.parametrize("ticks", [["1", "1,3", "1,10"], ["2,4", "3,1", "2"], ["0,2", "1,99", "1"]])
def test_ticked_boxes_are_never_taken_for_decimals(read_rows, ticks):
    rows = [["aids", "n"], *([each, 1] for each in ticks)]
    with pytest.raises(cx.InputError, match=r"column 'aids'.*ticked boxes.*decimal="):
        read_rows(rows)
    assert read_rows(rows, decimal=".")["aids"].tolist() == ticks
    assert read_rows(rows, decimal=",")["aids"].tolist() == [float(each.replace(",", ".")) for each in ticks]


@pytest.mark.parametrize("content", ["a\tb\n1,3\t1\n2\t2\n", "a;b\n1,3;0,05\n1,10;2\n"])
def test_ticked_boxes_between_other_separators(read, content):
    with pytest.raises(cx.InputError, match="ticked boxes"):
        read(content)


def test_another_column_settles_the_decimal_comma(read_rows):
    assert read_rows([["a", "b"], ["1,3", "2,05"], ["2", "3"]])["a"].tolist() == [1.3, 2]


ANSWERS = [["id", "a", "b", "c"], *([f"p{n}", n % 5 + 1, n * n % 7, 2.5 * n] for n in range(1, 8))]


def summary(name, digits=9, label=None):
    return [label, *frame(ANSWERS).iloc[:, 1:].agg(name).round(digits)]


@pytest.mark.parametrize(
    ("foot", "message"),
    [
        ([[], summary("mean"), summary("std")], "Row 10 holds the mean"),
        ([[], [], summary("mean", 1)], "Row 11 holds the mean"),
        ([[], summary("std", 2)], "Row 10 holds the standard deviation"),
        ([[], summary("sum")], "Row 10 holds the sum"),
        ([[], summary("count"), summary("mean")], "Row 11 holds the mean"),
        ([[], [None, None, None, summary("std")[3]]], "Row 10 holds the standard deviation of column 'c'"),
        ([summary("mean", 2), summary("std", 2)], "Row 9 holds the mean"),
        ([summary("mean", 2, "Mittelwert")], "Row 9 holds the mean"),
        ([summary("sum", label="Total:")], "Row 9, 'Total:', holds the sum"),
    ],
)
def test_summaries_at_the_foot_are_refused(read_rows, foot, message):
    with pytest.raises(cx.InputError, match=message):
        read_rows(ANSWERS + foot)


def test_respondents_beneath_an_empty_row_are_kept(read_rows):
    assert_same(read_rows([*ANSWERS[:-2], [], *ANSWERS[-2:]]), frame(ANSWERS))


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#SPILL!", "#NV"])
def test_error_cells_are_gaps(read_rows, error):
    table = read_rows([["band", "x"], [error, error], ["#1", 2], ["high", 3]])
    assert_same(table, pd.DataFrame({"band": [np.nan, "#1", "high"], "x": [np.nan, 2, 3]}))


def test_excel_times_and_durations_are_times(folder):
    rows = [["at", "took"], [datetime.time(9, 30), datetime.timedelta(hours=25)], [None, datetime.time(0, 0, 54)]]
    table = cx.read_table(workbook(folder / "a.xlsx", data=rows))
    seconds = table.apply(lambda column: column.dt.total_seconds())
    assert_same(seconds, pd.DataFrame({"at": [34200, np.nan], "took": [90000.0, 54]}))


def test_excel_times_past_midnight_stay_times(folder):
    book = openpyxl.load_workbook(workbook(folder / "a.xlsx", data=[["took"], [0.5], [1.25]]))
    book["data"]["A2"].number_format = book["data"]["A3"].number_format = "h:mm"
    book.save(folder / "a.xlsx")
    assert cx.read_table(folder / "a.xlsx")["took"].tolist() == [pd.Timedelta(hours=12), pd.Timedelta(hours=30)]


def test_a_number_formatted_as_an_impossible_date_is_no_gap(folder):
    book = openpyxl.load_workbook(workbook(folder / "a.xlsx", data=[["a", "b"], [1, 10**9]]))
    book["data"]["B2"].number_format = "yyyy-mm-dd"
    book.save(folder / "a.xlsx")
    with pytest.raises(cx.InputError, match="B2 is marked as a date"):
        cx.read_table(folder / "a.xlsx")


def test_excel_escapes_become_their_characters(folder):
    path = workbook(folder / "a.xlsx", data=[["a_x000D_"], ["one_x000D_two"], ["one_x000D_"], ["a_x0009_b"]])
    assert cx.read_table(path).to_dict("list") == {"a": ["one\rtwo", "one", "a\tb"]}


@pytest.mark.parametrize("name", ["a.csv", *BINARY_FORMS])
def test_na_values_are_gaps_in_every_format(folder, name):
    table = pd.DataFrame({"x": [-99, 2, 3], "y": [0.5, -99, 99], "aid": ["-99", "skipped", "map"]})
    BINARY_FORMS.get(name, lambda table, path: path.write_text(german(table)))(table, folder / name)
    expected = {"x": [np.nan, 2, 3], "y": [0.5, np.nan, 99], "aid": [np.nan, np.nan, "map"]}
    assert_same(cx.read_table(folder / name, na_values=[-99, "skipped"]), pd.DataFrame(expected))
    assert_same(cx.read_table(folder / name, na_values={"y": 99}), table.assign(y=[0.5, -99, np.nan]))


def test_numbers_beside_na_values_are_numbers(read):
    table = read("a;b\nN/A;.\n1,5;-99,00\n2;3\n4;5\n", na_values=["N/A", ".", -99])
    assert_same(table, pd.DataFrame({"a": [np.nan, 1.5, 2, 4], "b": [np.nan, np.nan, 3, 5]}))


def test_spss_labels_outrank_gaps_unless_named(folder):
    labels = {"region": {"NA": "North America", "EU": "Europe"}, "aid": {1: "map", 2: "voice", 9: "refused"}}
    pyreadstat.write_sav(
        pd.DataFrame({"region": ["NA", "EU", ""], "aid": [1, 9, 2]}), folder / "a.sav", variable_value_labels=labels
    )
    expected = {
        "region": pd.Categorical(["North America", "Europe", None]),
        "aid": pd.Categorical(["map", None, "voice"]),
    }
    for code in (9, "refused"):
        assert_same(cx.read_table(folder / "a.sav", na_values=code), pd.DataFrame(expected))


def test_spss_times_and_dates(folder):
    def read(day, **options):
        table = pd.DataFrame({"took": [90000.5, np.nan], "day": [13_802_313_600, day]})
        pyreadstat.write_sav(table, folder / "a.sav", variable_format={"took": "TIME8", "day": "EDATE10"})
        return cx.read_table(folder / "a.sav", **options)

    assert read(np.nan).iloc[0].tolist() == [pd.Timedelta(hours=25, seconds=0.5), pd.Timestamp("2020-02-29")]
    with pytest.raises(cx.InputError, match=r"Row 2, column 'day'.* no possible date"):
        read(1e15)
    assert read(1e15, na_values=1e15).iloc[1].isna().all()


@pytest.mark.parametrize("label", ["élevée", "café"])
def test_spss_in_another_encoding_than_it_declares(read, folder, label):
    pyreadstat.write_sav(pd.DataFrame({"aid": ["x" * len(label), "map"]}), folder / "a.sav")
    content = (folder / "a.sav").read_bytes().replace(b"x" * len(label), label.encode("cp1252"))
    with pytest.raises(cx.InputError, match='encoding="cp1252"'):
        read(content, "a.sav")
    assert read(content, "a.sav", encoding="cp1252")["aid"][0] == label


@pytest.mark.parametrize(
    ("last", "expected"),
    [("1,0.25", 0.25), ('1,"1,234.5"', 1234.5), ("1,−2", -2), ("1,9007199254740993", 2**53 + 1), ("1,x", "x")],
)
def test_a_late_cell_counts_like_an_early_one(read, last, expected):
    assert read("a,b\n" + "1,2\n" * 300 + last)["b"].tolist()[-1] == expected


@pytest.mark.parametrize(
    ("last", "message"),
    [("1", "has 1 of 2"), ("1;2;3", "holds '3' in column 3"), ('1;"2', "opens a quote"), ("1;1.234", "thousands")],
)
def test_a_late_fault_is_found_like_an_early_one(read, last, message):
    with pytest.raises(cx.InputError, match=f"Row 303.*{message}"):
        read('a;b\n"x\ny";2\n' + "1;2\n" * 300 + last)


CELLS = st.text('ab ,;"\n', min_size=1, max_size=6).map(lambda cell: f"x{cell}y")


@given(st.lists(CELLS, min_size=1, max_size=5), st.sampled_from(",;\t "))
def test_text_round_trips_through_quotes(read, cells, sep):
    table = pd.DataFrame({"a": range(len(cells)), "b": cells, "c": 7})
    assert_same(read(text(table, sep=sep), sep=sep), table)


def test_a_word_far_down_a_long_column_leaves_the_cells_above_as_written(read):
    assert set(read("a,b\n" + "007,2\n" * 300_000 + "x,2\n")["a"]) == {"007", "x"}
