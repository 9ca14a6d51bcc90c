"""A compressed file is read as the file that it holds."""

import struct
from compression import bz2, gzip, lzma, zstd
from pathlib import Path

import pytest

import pcabga
from tests.reading.files import assert_is_the_table, delimited, plain_rows

COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": lambda data: bz2.compress(data, 1),
    "xz": lzma.compress,
    "zst": zstd.compress,
    "zstd": lambda data: struct.pack("<III", 0x184D2A50, 4, 0) + zstd.compress(data[:9]) + zstd.compress(data[9:]),
}
R_FILES = Path(__file__).parents[2] / "fixtures" / "r_data"


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_a_table_is_read_whole_or_refused(write, ending):
    packed = COMPRESSORS[ending](delimited(plain_rows()).encode())
    assert_is_the_table(pcabga.read(write(f"t.tsv.{ending}", packed)))
    with pytest.raises(pcabga.InputError, match="damaged or cut short"):
        pcabga.read(write(f"t.tsv.{ending}", packed[:-9]))


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_the_ending_is_no_part_of_a_samples_name(write, ending):
    paths = [write(f"counts/{name}.txt.{ending}", COMPRESSORS[ending](b"g1\t3\ng2\t4\n")) for name in "ab"]
    assert_is_the_table(pcabga.read(paths[0].parent), ["g1", "g2"], ["a", "b"], [[3, 3], [4, 4]])


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_r_may_have_used_any_compression(write, ending):
    packed = COMPRESSORS[ending](gzip.decompress((R_FILES / "matrix.rds").read_bytes()))
    assert pcabga.read(write("matrix.rds", packed)).identical(pcabga.read(R_FILES / "matrix.rds"))


def test_an_r_file_past_the_limit_is_refused_while_it_is_unpacked(monkeypatch):
    monkeypatch.setattr("pcabga_adapters.r_objects.MAX_TEXT_BYTES", 100)
    with pytest.raises(pcabga.InputError, match="more than the limit"):
        pcabga.read(R_FILES / "matrix.rds")
