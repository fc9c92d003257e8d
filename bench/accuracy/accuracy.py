#!/usr/bin/env python3
"""Measure what `submit fit` learns, and print the tables of docs/fit.md.

    accuracy.py sleep CORPUS   sleep staging, leaving one subject out
    accuracy.py cpg CORPUS     CpG islands, leaving one region out
    accuracy.py speed DATA     20 iterations of 5 states beside hmmlearn, on a folder of Parquet files

Needs Go, pandas and pyarrow, and for `speed` hmmlearn. Predictions are pooled over the
folds and scored by `submit evaluate`'s confusion matrices.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd

SLEEP_MODELS = [
    "--covariance diagonal",
    "",
    "--components 3",
    "--substates 3",
    "--adapt",
    "--adapt --components 3",
    "--adapt --substates 3",
    "--adapt --substates 3 --components 3",
]
CPG_MODELS = ["", "--context 2", "--context 2 --substates background=3"]


class Bench:
    """The built command, and a folder for it to work in."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        root = Path(__file__).resolve().parents[2]
        subprocess.run(["go", "build", "-o", folder / "submit", "./cmd/submit"], cwd=root, check=True)

    def submit(self, *args: str | Path) -> Any:
        command = [self.folder / "submit", *args, "--json"]
        return json.loads(subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.PIPE).stdout)

    def fit(self, rows: pd.DataFrame, flags: str) -> None:
        rows.to_parquet(self.folder / "train.parquet", index=False)
        self.submit("fit", "train.parquet", "--out", "model.json", "--overwrite", *flags.split())

    def confusion(self, rows: pd.DataFrame, truth: str) -> pd.DataFrame:
        """Count the rows by their label and by the state that the last model gives them."""
        rows.to_parquet(self.folder / "test.parquet", index=False)
        self.submit("run", "test.parquet", "--model", "model.json", "--out", "out", "--overwrite")
        scores = self.submit("evaluate", "out", "--truth", truth)
        return pd.DataFrame(scores["confusion"], index=scores["classes"], columns=scores["classes"])


def pooled(folds: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(folds).groupby(level=0).sum()


def kappa(counts: pd.DataFrame) -> float:
    shares = counts / counts.to_numpy().sum()
    chance = (shares.sum(axis=0) * shares.sum(axis=1)).sum()
    return (sum(shares.at[name, name] for name in shares.index) - chance) / (1 - chance)


def f1(counts: pd.DataFrame, name: str) -> float:
    return 2 * counts.at[name, name] / (counts[name].sum() + counts.loc[name].sum())


def spread(values: list[float]) -> str:
    low, mean, high = (f"{x:.3f}" for x in (min(values), sum(values) / len(values), max(values)))
    return mean if low == high else f"{mean} ({low}–{high})"


def seeds_for(flags: str, seeds: int) -> range:
    """Counting has no start, so one seed will do."""
    return range(seeds if "--substates" in flags or "--components" in flags else 1)


def row(flags: str, *cells: str) -> None:
    print("|", " | ".join([f"`{flags}`" if flags else "none", *cells]), "|", flush=True)


def sleep(bench: Bench, corpus: Path, seeds: int) -> None:
    nights, whole = (pd.read_parquet(corpus / f"sleep/{name}.parquet") for name in ("nights", "whole_recordings"))
    untrimmed = whole.assign(stage=whole.stage.where(whole.in_night))
    print("| Flags | κ, trimmed | κ, untrimmed | κ, also trained untrimmed |\n|---|---|---|---|")
    for flags in SLEEP_MODELS:
        columns: list[list[float]] = [[], [], []]
        for seed in seeds_for(flags, seeds):
            folds: list[list[pd.DataFrame]] = [[], [], []]
            for subject in nights.subject.unique():
                for train, tests in ((nights, {0: nights, 1: untrimmed}), (whole, {2: untrimmed})):
                    bench.fit(train[train.subject != subject], f"--labels stage --seed {seed} {flags}")
                    for column, test in tests.items():
                        folds[column].append(bench.confusion(test[test.subject == subject], "stage"))
            for scores, counts in zip(columns, folds):
                scores.append(kappa(pooled(counts)))
        row(flags, *map(spread, columns))


def cpg(bench: Bench, corpus: Path, seeds: int) -> None:
    bases = pd.read_parquet(corpus / "dna/cpg_regions.parquet", read_dictionary=["sequence_id", "base", "region"])
    regions = bases.sequence_id.unique()
    print("| Flags | F1, pooled |", " | ".join(regions), "|\n|---|---|" + "---|" * len(regions))
    for flags in CPG_MODELS:
        scores = []
        for seed in seeds_for(flags, seeds):
            folds = []
            for region in regions:
                bench.fit(bases[bases.sequence_id != region], f"--labels region --seed {seed} {flags}")
                folds.append(bench.confusion(bases[bases.sequence_id == region], "region"))
            scores.append([f1(counts, "island") for counts in [pooled(folds), *folds]])
        row(flags, *(spread(list(column)) for column in zip(*scores)))


def speed(bench: Bench, data: Path, _: int) -> None:
    from hmmlearn.hmm import GaussianHMM
    from threadpoolctl import threadpool_limits

    rows = pd.concat(map(pd.read_parquet, sorted(data.glob("*.parquet"))))
    values, lengths = rows.select_dtypes("float").to_numpy(), rows.groupby("sequence_id", sort=False).size().to_numpy()
    print("| Covariance | hmmlearn, CPU s | mixseg, CPU s | Ratio | hmmlearn, ln p | mixseg, ln p |\n|---|--:|--:|--:|--:|--:|")
    for ours, theirs in (("diagonal", "diag"), ("full", "full")):
        before = sum(os.times()[2:4])
        fitted = bench.submit("fit", data, "--out", "model.json", "--overwrite", "--states", "5", "--iterations", "20", "--covariance", ours)
        seconds, start = sum(os.times()[2:4]) - before, time.process_time()
        with threadpool_limits(1):  # Idle threads would spin, and count against it.
            peer = GaussianHMM(5, theirs, n_iter=20, implementation="scaling", random_state=0).fit(values, lengths)
        peer_seconds = time.process_time() - start
        print(f"| {ours} | {peer_seconds:.1f} | {seconds:.2f} | {peer_seconds / seconds:.1f} |",
              f"{peer.score(values, lengths):,.0f} | {fitted['log_likelihood']:,.0f} |", flush=True)


def main() -> None:
    tables = {"sleep": sleep, "cpg": cpg, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", choices=tables)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3, help="for the models that have a random start")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tables[args.table](Bench(Path(scratch)), args.folder.resolve(), args.seeds)


if __name__ == "__main__":
    main()
