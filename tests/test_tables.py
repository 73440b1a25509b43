"""Reading a table: no row is lost without a word, and no file changes how another is read."""

import csv
import io
from unittest import mock

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ibre.experiment import InputError
from ibre.experiment.tables import cells, delimited
from ibre.experiment.tables.tabular import ROW, read_cells

COLUMNS = ["participant", "trial", "item", "response"]
ROWS = [[f"p{person}", str(trial), "A+B", "common"] for person in range(1, 6) for trial in (1, 2)]


def read(folder, lines):
    (folder / "t.csv").write_bytes("\n".join(lines).encode())
    return read_cells(folder / "t.csv", COLUMNS)


def with_notes(notes, place=4, separator=","):
    """Lines as typed, with no quoting. `notes` is by row of data, from 0."""
    rows = [(COLUMNS, "notes"), *((row, notes.get(index, "")) for index, row in enumerate(ROWS))]
    return [separator.join([*row[:place], note, *row[place:]]) for row, note in rows]


@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize(("first", "last"), [(1, 5), (3, 4), (0, 9)])
@pytest.mark.parametrize("closing", ['"', 'a 15" screen', 'late, again"'])
def test_two_stray_quotes_swallow_no_rows(tmp_path, place, first, last, closing):
    with pytest.raises(InputError, match=f"t.csv, row {first + 2}: a quote"):
        read(tmp_path, with_notes({first: '"tired', last: closing}, place, ";"))


def test_stray_quotes_are_found_where_only_some_rows_have_the_last_cell(tmp_path):
    with pytest.raises(InputError, match="row 3: a quote"):
        read(tmp_path, [line.rstrip(",") for line in with_notes({1: '"', 5: '"'})])


def test_a_quote_that_never_closes_is_named(tmp_path):
    with pytest.raises(InputError, match="row 10: a quote .* is never closed"):
        read(tmp_path, with_notes({8: '"tired'}))


def test_quotes_in_a_title_swallow_nothing(tmp_path):
    table = read(tmp_path, ['"Study 1', *with_notes({5: '15"'})])
    assert table[COLUMNS].to_numpy().tolist() == ROWS


def test_prose_of_several_lines_is_one_cell_and_later_rows_are_named_by_line_too(tmp_path):
    table = read(tmp_path, with_notes({1: '"Welcome, and thanks.\nRead, think, choose, click, rest.\nGo"'}))
    assert table[COLUMNS].to_numpy().tolist() == ROWS
    assert table[ROW].tolist()[:3] == [2, 3, "4 (line 6)"]


def test_rows_that_were_sorted_above_the_header_are_no_title(tmp_path):
    header, *rows = with_notes({})
    with pytest.raises(InputError, match="row 1: this row stands above the header"):
        read(tmp_path, [*rows[:2], header, *rows[2:]])


def test_rows_that_a_crash_turned_to_zero_bytes_are_refused(tmp_path):
    lines = with_notes({})
    with pytest.raises(InputError, match="line 10: zero bytes|not readable text"):
        read(tmp_path, [*lines[:9], "\0" * 36])


def test_a_row_that_slid_past_the_named_columns_is_kept_but_a_remark_there_is_not(tmp_path):
    table = read(tmp_path, [",".join(COLUMNS) + ",,,,", "p1,1,A,rare,,,,", ",,,,p1,2,A,rare", ",,,,,checked,,"])
    assert table[ROW].tolist() == [2, 3]


def test_trials_that_run_on_to_another_sheet_are_refused(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame(ROWS[:6], columns=COLUMNS).to_excel(book, index=False)
        pd.DataFrame(ROWS[6:]).to_excel(book, sheet_name="More", index=False, header=False)
    with pytest.raises(InputError, match="more trials on the sheet More"):
        read_cells(tmp_path / "t.xlsx", COLUMNS)


@pytest.mark.parametrize(
    "lines",
    [
        [",".join(row) for row in (COLUMNS, *ROWS[:4], COLUMNS, *ROWS[4:])],
        [",".join(COLUMNS), *(",".join(row) + "," for row in ROWS)],
        [" ".join(COLUMNS), *(f'"{name}"  ' + " ".join(row) for name, row in enumerate(ROWS, 7))],
    ],
    ids=["files joined end to end", "a separator ends each row", "R's row names"],
)
def test_irregular_tables_that_have_one_reading(tmp_path, lines):
    assert read(tmp_path, lines)[COLUMNS].to_numpy().tolist() == ROWS


def test_a_file_that_stops_in_the_middle_of_a_row_is_refused(tmp_path):
    with pytest.raises(InputError, match="row 11: the file stops in the middle"):
        read(tmp_path, [*with_notes({})[:-1], "p5,2,A"])


def test_a_row_with_too_many_cells_is_named(tmp_path):
    with pytest.raises(InputError, match="row 4: there are 6 cells under a header of 5"):
        read(tmp_path, with_notes({2: "late, again"}))


@given(st.lists(st.text('ab",\n', max_size=6), min_size=10, max_size=10), st.integers(0, 4), st.booleans())
def test_whatever_the_notes_hold_every_row_is_read_or_the_file_is_refused(tmp_path_factory, notes, place, quoted):
    lines = with_notes({index: note.replace("\n", "").replace(",", "") for index, note in enumerate(notes)}, place)
    if quoted:
        text = io.StringIO()
        rows = zip([COLUMNS, *ROWS], ["notes", *notes], strict=True)
        csv.writer(text).writerows([*row[:place], note, *row[place:]] for row, note in rows)
        lines = [text.getvalue()]
    try:
        table = read(tmp_path_factory.mktemp("notes"), lines)
    except InputError:
        assert not quoted
    else:
        assert table[COLUMNS].to_numpy().tolist() == ROWS


def times_of(unit="ms", **files):
    rows = [(name, row, cell) for name, own in files.items() for row, cell in enumerate(own, 2)]
    return cells.durations(pd.DataFrame(rows, columns=[cells.FILE, ROW, "rt"]), "rt", unit).tolist()


@pytest.mark.parametrize("other", [["966.2"], ["1.737,5"], ["1,737.5"], ["966"]])
def test_a_time_is_never_read_by_the_light_of_another_file(other):
    with pytest.raises(InputError, match="mine, row 3: rt '1.508' could have .* If it means 1508 ms, save it so"):
        times_of(other=other, mine=["966", "1.508"])
    assert times_of(other=other, mine=["1.508", "966.2"])[1:] == [1.508, 966.2]
    assert times_of(other=other, mine=["1.508", "966,2"])[1:] == [1508, 966.2]


def test_no_size_of_time_is_guessed_to_be_decimal():
    with pytest.raises(InputError, match="decimal mark or grouped thousands"):
        times_of(mine=["120.000", "966"])


def test_a_whole_number_may_have_an_exponent():
    assert cells.whole("1.20E+01") == 12
    with pytest.raises(ValueError, match="not a whole number"):
        cells.whole("1.25E+01")


def test_seconds_have_no_thousands():
    assert times_of("s", point=["1.508"], comma=["1,508"]) == [1508, 1508]


def test_our_own_files_have_a_decimal_point_until_a_spreadsheet_groups_them():
    def own(*times):
        table = pd.DataFrame({"rt_ms": times, cells.FILE: "run.csv", ROW: 2}, dtype=object)
        return cells.durations(cells.with_own_times(table), "rt_ms").tolist()

    assert own("1.508", "523.417") == [1.508, 523.417]
    with pytest.raises(InputError, match="grouped thousands"):
        own("1.508", "966")


@given(st.lists(st.sampled_from(["1,2,3", " a, b ,", ",,x", ",,", "", "1,2", "1,2,3,4", "x,y,z", "NA,é,#"])), st.data())
def test_the_quick_reader_of_long_tables_agrees_with_the_careful_one_or_stands_back(odd, data):
    header = ["x", "y", "z"]
    end = data.draw(st.sampled_from(["\n", "\r\n"]))
    for extra, must_read in ((odd, False), (["4, 5 ,", "NA,é,#"], True)):
        lines = ["1,2,3", *extra, "7,8,9"]
        text = end.join(["title", "x,y,z", *lines]) + data.draw(st.sampled_from(["", end]))
        with mock.patch.object(delimited, "LONG", 0):
            quick = delimited.split_plain_rows(text, ",", header, 2)
        assert quick or not must_read
        if quick:
            careful = delimited.split_rows(iter(line + end for line in lines), ",", header, 2, "t.csv", True)
            assert [part.tolist() for part in quick] == [part.tolist() for part in careful]
