"""The stated limits. Each is checked before the memory that it guards is asked for."""

from pcabga.data.errors import InputError

MAX_GROUPS = 2_000
MAX_PERMUTATIONS = 100_000
MAX_EXACT_SAMPLES = 5_000  # for the analyses that decompose a samples x samples matrix
MAX_AXES = 500  # that a between-group analysis keeps, or that are found by iteration
MAX_TEXT_BYTES = 2**34  # after decompression; it is parsed in blocks
MAX_WHOLE_FILE_BYTES = 2**30  # for workbooks and sample sheets, which are read whole
MAX_TABLE_BYTES = 5 * 2**30  # for a dense table that a file is read into, in its most compact type
MAX_TABLE_VALUES = 2**29  # for the sums, and any other table of 64-bit numbers that an analysis makes: 4 GiB


def require_exact_decomposition(n_samples: int) -> None:
    if n_samples > MAX_EXACT_SAMPLES:
        raise InputError(
            f"This analysis decomposes the table exactly, and its limit is {MAX_EXACT_SAMPLES:,} samples, not "
            f"{n_samples:,}. Sum single cells by sample first (`pcabga.pseudobulk`), or "
            "choose some samples with `keep`."
        )
