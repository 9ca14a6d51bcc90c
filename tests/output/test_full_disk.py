"""An export that fails leaves the earlier one whole."""

import errno

import pandas as pd
import pytest

import pcabga
from tests.studies import study


@pytest.mark.parametrize("n_written", [0, 3, 8])
def test_a_failed_export_changes_no_file(tmp_path, monkeypatch, n_written):
    pcabga.export(pcabga.bga(study((5, 5, 5, 5)), "group", cv=None), tmp_path)
    before, to_csv, room = (
        {path: path.read_bytes() for path in tmp_path.iterdir()},
        pd.DataFrame.to_csv,
        iter(range(n_written)),
    )

    def until_full(*arguments, **options):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        return to_csv(*arguments, **options)

    monkeypatch.setattr(pd.DataFrame, "to_csv", until_full)
    with pytest.raises(pcabga.InputError, match="No space left"):
        pcabga.export(pcabga.bga(study((6, 6)), "group", cv=None), tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
