"""Parquet."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
lazy import pyarrow.parquet

from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.raw_rows import RawBatch
from isid_tui.runtime.progress import report_progress


def _read_parquet(sample: FileSample) -> Iterator[RawBatch]:
    context = sample.context
    context.report.unit = "row"
    try:
        with context.path.open("rb") as source:
            file = pyarrow.parquet.ParquetFile(source, pre_buffer=False)
            row_count = 0
            for batch in file.iter_batches(1 << 16):
                report_progress(f"Reading {Path(context.dump.name).name}", row_count / max(1, file.metadata.num_rows))
                batch.validate(full=True)
                yield RawBatch(pa.table(batch), np.arange(len(batch)) + row_count + 1)
                row_count += len(batch)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise context.make_error(f"the Parquet file is damaged ({error}). Get a new copy of it.") from None


PARQUET = InputFormat(
    "Parquet", lambda sample: sample.magic.startswith(b"PAR1"), _read_parquet, extensions=("parquet",)
)
