"""Long tables, which are put into text and saved a part at a time."""

import hashlib

import numpy as np
import pandas as pd
import pytest
from ibre.experiment.files import file_digest, short_digest, write_whole
from ibre.experiment.tables import tabular


@pytest.mark.parametrize("seed", range(5))
def test_a_long_table_of_repeating_cells_is_written_as_pandas_writes_it(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    rows = 2500
    columns = {
        "text": rng.choice(np.array(["a,b", 'say "so"', "", None], object), rows),
        "level": pd.Categorical(rng.choice(np.array(["é", "b", None], object), rows), ["unused", "b", "é"]),
        "count": pd.array(rng.choice(np.array([1, -2, None], object), rows), dtype="Int8"),
        "flag": rng.random(rows) < 0.5,
        "few": rng.choice([0.5, 1e-5, np.nan], rows),
        "edges": rng.choice([0.0, 1e-4, 9.9999e-5, 100.0, 1e9, 1e16, -np.inf, 5e-324], rows),
        "none": np.full(rows, np.nan),
        "many": rng.normal(size=rows) * 10.0 ** rng.integers(-20, 20, rows),
    }
    table = pd.DataFrame(columns)[list(rng.permutation(list(columns)))]
    monkeypatch.setattr(tabular, "_ROWS_AT_ONCE", 1000)
    parts = list(tabular.csv_parts(table))
    assert [part.count("\n") for part in parts] == [1, 1000, 1000, 500]
    assert "".join(parts) == table.to_csv(index=False, lineterminator="\n")


def test_content_in_parts_has_the_digest_of_the_whole(tmp_path):
    parts = [b"a" * 1_500_000, b"", b"b" * 1_000_000]
    expected = hashlib.sha256(b"".join(parts)).hexdigest()[:16]
    write_whole(tmp_path / "file", iter(parts))
    assert file_digest(tmp_path / "file") == expected
    assert short_digest(iter(parts)) == expected


def test_a_failure_between_parts_leaves_the_old_file(tmp_path):
    def parts():
        yield b"new"
        raise KeyboardInterrupt

    write_whole(tmp_path / "file", "old")
    with pytest.raises(KeyboardInterrupt):
        write_whole(tmp_path / "file", parts())
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == ["old"]
