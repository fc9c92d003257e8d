"""Checks that each table of the output place in argv[1] reads as one dataset, the same in three readers,
and runs the manual's examples on it."""

import re
import sys
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

place = sys.argv[1]
for table in ("alignments", "segments", "diagnostics"):
    files = f"{place}/{table}/*.parquet"
    arrow = pq.read_table(f"{place}/{table}")
    rows = arrow.to_pylist()
    assert rows and len(arrow.to_pandas()) == len(rows), table
    assert pl.read_parquet(files).to_dicts() == rows, table
    assert pa.table(duckdb.read_parquet(files)).to_pylist() == rows, table

    # Filters skip row groups by their statistics, so those must be right.
    for column in {"sequence_id", "state", "status", "end", "length"} & set(arrow.column_names):
        values = [row[column] for row in rows if row[column] is not None]
        for value in (min(values), max(values)):
            found = (
                pq.read_table(f"{place}/{table}", filters=[(column, "=", value)]).num_rows,
                pl.scan_parquet(files).filter(pl.col(column) == value).collect().height,
                len(duckdb.read_parquet(files).filter(f'"{column}" = {value!r}')),
            )
            assert found == (values.count(value),) * 3, (table, column, value, found)

schema = pq.read_table(f"{place}/alignments").schema
assert schema.field("state").type == pa.dictionary(pa.int32(), pa.string())
assert schema.field("confidence").type == pa.float32()

manual = Path("../../docs/output.md").read_text().replace("results/lie", place)
for query in re.search(r"```sql\n(.*?);\n```", manual, re.DOTALL)[1].split(";"):
    assert duckdb.sql(query).fetchall(), query
exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])  # noqa: S102
