"""The Python half of interop_test.go.

write FOLDER          saves one table in many ways, with pyarrow, DuckDB and polars
check FOLDER FILE...  for each FILE, FOLDER has it extended, and as .json the cells that Go read from that
"""

import datetime
import decimal
import json
import math
import sys
import uuid
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

NULL = "∅"
ROWS = 700


def varied():
    rng = np.random.default_rng(1)
    mask = rng.random(ROWS) < 0.1
    whole = rng.integers(-(2**62), 2**62, ROWS)

    def column(values, kind=None):
        return pa.array([None if m else v for v, m in zip(values, mask)], kind)

    columns = {t: pa.array(whole.astype(t), mask=mask) for t in ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]}
    columns |= {t: pa.array((rng.normal(size=ROWS) ** 7 / 1e3).astype(t), mask=mask) for t in ("f2", "f4", "f8")}
    for precision, scale in ((7, 2), (15, 0), (30, 4)):
        values = [decimal.Decimal(int(x) % 10**6 - 500).scaleb(precision - 7 - scale) for x in whole]
        columns[f"decimal{precision}"] = column(values, pa.decimal128(precision, scale))
    texts = [f"text{x % 50}" * (x % 3) for x in whole]
    lists = [[None if x % 5 == 0 else float(x)] * (x % 4) for x in range(ROWS)]
    return pa.table(columns | {
        "steps": np.arange(ROWS) * 30,
        "bool": column((whole % 3 == 0).tolist()),
        "text": column(texts),
        "large": column(texts, pa.large_string()),
        "dictionary": column(texts).dictionary_encode(),
        "fixed": column([f"{x % 1000:03}".encode() for x in whole], pa.binary(3)),
        "date": column((whole % 20000).tolist(), pa.date32()),
        "zoned": column((whole % 2**40).tolist(), pa.timestamp("ms", "Europe/Tallinn")),
        "seconds": column((whole % 2**30).tolist(), pa.timestamp("s")),
        "nothing": pa.nulls(ROWS),
        "list": column(lists),
        "large_list": column([[t] * (len(t) % 3) for t in texts], pa.large_list(pa.string())),
        "fixed_list": pa.array([[x, x + 1] for x in range(ROWS)], pa.list_(pa.int16(), 2)),
        "struct": column([{"a": x, "b": [x]} for x in range(ROWS)]),
        "map": column([{"k": x} for x in range(ROWS)], pa.map_(pa.string(), pa.int64())),
    }, metadata={"note": "kept"})


def write(folder):
    table = varied()
    small = {"row_group_size": 300, "data_page_size": 200, "write_batch_size": 30}
    for codec in ("none", "snappy", "gzip", "brotli", "zstd", "lz4"):
        pq.write_table(table, folder / f"{codec}.parquet", compression=codec, write_page_checksum=codec == "zstd")
    for version in ("1.0", "2.0"):
        options = small | {"data_page_version": version}
        pq.write_table(table, folder / f"fallback{version}.parquet", dictionary_pagesize_limit=100, **options)
        pq.write_table(table, folder / f"plain{version}.parquet", use_dictionary=False, write_page_index=True,
                       store_decimal_as_integer=True, **options)
    encodings = dict.fromkeys(("i4", "i8", "u4", "u8", "steps", "decimal7"), "DELTA_BINARY_PACKED")
    encodings |= dict.fromkeys(("f2", "f4", "f8", "i2", "decimal30"), "BYTE_STREAM_SPLIT")
    encodings |= {"text": "DELTA_BYTE_ARRAY", "fixed": "DELTA_BYTE_ARRAY", "large": "DELTA_LENGTH_BYTE_ARRAY"}
    pq.write_table(table, folder / "encodings.parquet", use_dictionary=False, column_encoding=encodings,
                   store_decimal_as_integer=True, **small)
    pq.write_table(table, folder / "spark.parquet", flavor="spark", store_schema=False, use_compliant_nested_type=False)
    pq.write_table(table[:0], folder / "empty.parquet")
    ids = pa.array([uuid.UUID(int=x**12).bytes for x in range(ROWS)], pa.uuid())
    pq.write_table(pa.table({"uuid": ids}), folder / "uuid.parquet")

    common = table.drop_columns(["f2", "nothing"])
    for version in ("v1", "v2"):
        duckdb.from_arrow(common).query("t", f"copy t to '{folder}/duckdb_{version}.parquet' (parquet_version {version})")
    # Files without an Arrow schema, for which one can be inferred.
    bare = common.drop_columns(["map", "fixed"]).append_column("time", pa.array(np.arange(ROWS), pa.time64("us")))
    bare = bare.append_column(pa.field("required", pa.binary(), nullable=False), [[b"x"] * ROWS])
    duckdb.from_arrow(bare).to_parquet(str(folder / "bare_duckdb.parquet"))
    pq.write_table(bare, folder / "bare_pyarrow.parquet", store_schema=False)
    pq.write_table(bare, folder / "bare_spark.parquet", flavor="spark", store_schema=False)
    frame = pl.from_arrow(common.drop_columns("map")).with_columns(enum=pl.col("text").cast(pl.Categorical))
    frame.write_parquet(folder / "polars.parquet", row_group_size=300)
    frame.write_ipc_stream(folder / "polars.arrows")
    for codec in ("uncompressed", "lz4", "zstd"):
        frame.write_ipc(folder / f"polars_{codec}.arrow", compression=codec)
    for name, new, codec in (("file.arrow", pa.ipc.new_file, None), ("zstd.arrows", pa.ipc.new_stream, "zstd")):
        with new(folder / name, table.schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as writer:
            writer.write_table(table, max_chunksize=300)
    numbers = pa.array(range(4))
    rare = pa.table({
        "decimal32": pa.array([decimal.Decimal("1.5")] * 4, pa.decimal32(5, 1)),
        "sparse": pa.UnionArray.from_sparse(pa.array([0, 1, 0, 1], pa.int8()), [numbers, pa.array(list("abcd"))]),
        "dense": pa.UnionArray.from_dense(pa.array([0] * 4, pa.int8()), numbers.cast(pa.int32()), [numbers]),
        "runs": pc.run_end_encode(pa.array(["a", "a", None, "b"])),
        "views": pa.array(["short", None, "long enough to lie in a buffer of its own", ""], pa.string_view()),
        "list_view": pa.array([[1], None, [], [2, 3]], pa.list_view(pa.int8())),
        "coded": pa.array([0.5, None, 0.5, 2.0]).dictionary_encode(),
        "last": numbers,
    })
    with pa.ipc.new_file(folder / "rare.arrow", rare.schema) as writer:
        writer.write_table(rare)
    parts = [pa.record_batch({"d": pa.array(part).dictionary_encode()}) for part in (["a"], ["a", "b"], ["c", "a"])]
    options = pa.ipc.IpcWriteOptions(emit_dictionary_deltas=True)
    with pa.ipc.new_stream(folder / "deltas.arrows", parts[0].schema, options=options) as writer:
        for part in parts:
            writer.write_batch(part)


def with_pyarrow(path):
    if path.suffix == ".parquet":
        return pq.read_table(path)
    return (pa.ipc.open_stream if path.suffix == ".arrows" else pa.ipc.open_file)(path).read_all()


def with_polars(path):
    read = {".parquet": pl.read_parquet, ".arrow": pl.read_ipc, ".arrows": pl.read_ipc_stream}[path.suffix]
    return read(path).to_arrow()


def with_duckdb(path):
    return pa.table(duckdb.read_parquet(str(path)))


def agrees(cell, value):
    """Says whether Go's text is a Python value."""
    if value is None:
        return cell == NULL
    if isinstance(value, list):
        parts = cell[1:-1].split(" ") if value else []
        return cell[0] == "[" and len(parts) == len(value) and all(map(agrees, parts, value))
    if isinstance(value, (float, decimal.Decimal)):
        if math.isnan(value):
            return cell == "NaN"
        return value == np.float32(cell).item() or math.isclose(float(cell), value, rel_tol=3e-16)
    if isinstance(value, datetime.datetime):
        return datetime.datetime.fromisoformat(cell) == value
    if isinstance(value, datetime.time):
        return int(cell) == value.microsecond
    if isinstance(value, bytes):
        return cell == value.decode()
    return cell == (str(value).lower() if isinstance(value, bool) else str(value))


def check(folder, source):
    extended = folder / source.name
    cells = json.loads(Path(f"{extended}.json").read_text())
    readers = [with_pyarrow, with_duckdb, with_polars] if source.suffix == ".parquet" else [with_pyarrow, with_polars]
    judge = None  # of the input's cells: the first that can read them
    for read in readers:
        where = f"{source.name}, {read.__name__}"
        try:
            before = read(source)
        except (OSError, pa.ArrowException, duckdb.Error, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            assert not source.name.startswith("own"), f"{where}: {error}"
            continue
        judge = judge or read
        try:
            after = read(extended)
        except BaseException as error:
            raise AssertionError(where) from error
        assert after.num_columns == before.num_columns + 18, where
        if source.name.startswith("bare") and read is not with_duckdb:
            assert any(map(pa.types.is_dictionary, after.schema.types)), f"{where}: no added column is a dictionary"
            assert after.select(before.column_names).schema.types == before.schema.types, where
        if read is with_pyarrow:
            assert after.select(before.column_names).schema == before.schema, where
            assert (after.schema.metadata or {}).get(b"note") == (before.schema.metadata or {}).get(b"note"), where
        for name in after.column_names:
            values, kind = after[name].to_pylist(), after[name].type
            if name in before.column_names:
                assert repr(values) == repr(before[name].to_pylist()), f"{where}: {name} changed"
            if read is judge and values and (pa.types.is_floating(kind) or pa.types.is_integer(kind)):
                assert name in cells, f"{where}: {name} was not read"
            if name in cells and (read is judge or name.startswith("added")):
                for row, (cell, value) in enumerate(zip(cells[name], values, strict=True)):
                    assert agrees(cell, value), f"{where}: {name}[{row}] is {value!r}, but Go read {cell}"
    assert judge, f"nothing reads {source.name}"


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(Path(sys.argv[2]))
    for name in sys.argv[3:]:
        check(Path(sys.argv[2]), Path(name))
