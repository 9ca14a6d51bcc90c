"""Large text is read a block at a time, into the smallest type that holds it exactly."""

import gzip
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import pcabga
from tests.reading.files import FORMATS, assert_is_the_table, delimited, gct_rows

GENES, SAMPLES = [f"g{j}" for j in range(400)], list("abcdef")
NOTES = ["é, a", *["plain"] * 398, "µ"]
COUNTS = np.random.default_rng(0).integers(0, 2**26, (400, 6))


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("pcabga_adapters.text.decoding._BLOCK_BYTES", 3000)
    monkeypatch.setattr("pcabga_adapters.text.body._MOST_VALUES_IN_64_BITS", 1000)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", FORMATS)
def test_a_table_in_many_blocks_reads_the_same(write, small_blocks, name, encoding):
    text = delimited(FORMATS[name](GENES, NOTES, SAMPLES, COUNTS)).replace("\n", "\r\n").encode(encoding)
    data = pcabga.read(write(name, gzip.compress(text)))
    assert_is_the_table(data, GENES, SAMPLES, COUNTS)
    assert data.dtype == np.int32
    assert "series" in name or data.description.values.tolist() == NOTES


@pytest.mark.parametrize("last", [0.1, np.nan, 2.0**40 + 1])
def test_a_late_value_that_needs_more_room_is_kept_exactly(write, small_blocks, last):
    values = COUNTS.astype(float)
    values[-1, -1] = last
    assert_is_the_table(pcabga.read(write("t.gct", gct_rows(GENES, NOTES, SAMPLES, values))), GENES, SAMPLES, values)


def test_a_fault_in_a_late_block_is_named_by_its_line(write, small_blocks):
    rows = gct_rows(GENES, NOTES, SAMPLES, COUNTS)
    with pytest.raises(pcabga.InputError, match="line 391: expected 8 cells but found 4"):
        pcabga.read(write("t.gct", [*rows[:390], rows[390][:4], *rows[391:]]))


def test_text_and_tables_past_their_limits_are_refused(write, small_blocks, monkeypatch):
    path = write("t.tsv", FORMATS["t.txt"](GENES, NOTES, SAMPLES, COUNTS))
    monkeypatch.setattr("pcabga_adapters.labelled.MAX_TABLE_BYTES", 9000)
    with pytest.raises(pcabga.InputError, match="would pass the limit"):
        pcabga.read(path)
    monkeypatch.setattr("pcabga_adapters.text.decoding.MAX_TEXT_BYTES", 7000)
    with pytest.raises(pcabga.InputError, match="more than the limit"):
        pcabga.read(path)


def test_a_large_table_of_counts_is_never_in_memory_as_64_bit_numbers(write):
    code = """
import re, sys, pcabga
from pcabga_adapters.text import body, decoding
decoding._BLOCK_BYTES, body._MOST_VALUES_IN_64_BITS = 2**20, 2**20
peak = lambda: 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
pcabga.read(sys.argv[1])
before = peak()
print(int(pcabga.read(sys.argv[2]).values.sum()), peak() - before)
"""

    def gct(n_genes):
        header = delimited([["#1.2"], [n_genes, 1000], ["Name", "Description", *(f"s{i}" for i in range(1000))]])
        return write(f"{n_genes}.gct", header + "".join(f"g{j}\tna" + "\t3" * 1000 + "\n" for j in range(n_genes)))

    total, growth = map(int, subprocess.check_output([sys.executable, "-c", code, gct(1000), gct(20_000)]).split())
    assert total == 3 * 20_000_000
    assert growth < 6 * 20_000_000


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("aéµüßÄ°±€", min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.booleans())
def test_unicode_text_is_decoded_as_it_was_written(write, word, encoding, first):
    text = f"{word if first else 'gene'},a,b\nx{word},1,2\n"
    assert pcabga.read(write("t.csv", text.encode(encoding))).gene.item() == f"x{word}"
