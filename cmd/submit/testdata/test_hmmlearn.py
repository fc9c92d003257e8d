"""Hold `submit run` to hmmlearn on the corpus that the argument names."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from hmmlearn import hmm

CORPUS = Path(sys.argv[1])


def run(name, data, states, components):
    Path(f"{name}.json").write_text(json.dumps({"version": 1, "states": states, "components": components}))
    subprocess.run(["submit", "run", data, "--model", f"{name}.json", "--out", name], check=True)
    diagnostics = pd.read_parquet(f"{name}/diagnostics").query("chosen").set_index("sequence_id")
    return pd.read_parquet(f"{name}/alignments").sort_values("position").groupby("sequence_id", observed=True), diagnostics


def sleep():
    data = CORPUS / "sleep/nights.parquet"
    nights = pd.read_parquet(data)
    columns, stages = list(nights.select_dtypes("floating")), sorted(nights.stage.unique())

    def peer(rows):
        model = hmm.GaussianHMM(len(stages), "full")
        model.n_features, model.startprob_ = len(columns), np.full(len(stages), 1 / len(stages))
        model.transmat_ = 0.9 * np.eye(len(stages)) + 0.1 / len(stages)
        by_stage = [rows.loc[rows.stage == stage, columns].astype(float) for stage in stages]
        model.means_, model.covars_ = np.array([x.mean() for x in by_stage]), np.array([x.cov() for x in by_stage])
        return model

    def component(model, weight):
        block = {"family": "gaussian", "columns": columns, "mean": model.means_.tolist(), "covariance": model.covars_.tolist()}
        return {"weight": weight, "initial": model.startprob_.tolist(), "transition": model.transmat_.tolist(), "emissions": [block]}

    pooled, parts = peer(nights), [peer(rows) for _, rows in nights.groupby("night")]
    alignments, diagnostics = run("pooled", data, stages, [component(pooled, 1)])
    _, mixed = run("mixed", data, stages, [component(model, 1 / len(parts)) for model in parts])
    for name, rows in alignments:
        x = rows[columns].to_numpy(float)
        np.testing.assert_allclose(diagnostics.log_likelihood[name], pooled.score(x), rtol=1e-9)
        np.testing.assert_allclose(mixed.component_log_likelihood[name], [model.score(x) for model in parts], rtol=1e-9)
        np.testing.assert_array_equal(rows.state_a1.astype(str), np.take(stages, pooled.predict(x)))
        posteriors = pooled.predict_proba(x)[np.arange(len(x)), np.searchsorted(stages, rows.state.astype(str))]
        np.testing.assert_allclose(rows.confidence, posteriors, atol=1e-6)
    print(len(alignments), "nights agree")


def cpg():
    # P(next | previous) over A, C, G and T, from Durbin, Eddy, Krogh and Mitchison's Biological Sequence Analysis.
    tables = np.array([
        [[.180, .274, .426, .120], [.171, .368, .274, .188], [.161, .339, .375, .125], [.079, .355, .384, .182]],
        [[.300, .205, .285, .210], [.322, .298, .078, .302], [.248, .246, .298, .208], [.177, .239, .292, .292]],
    ])
    states, transition = ["island", "background"], np.array([[0.999, 0.001], [0.00001, 0.99999]])
    block = {"family": "categorical", "columns": ["base"], "symbols": list("ACGT"), "context": 1, "probabilities": tables.tolist()}
    component = {"weight": 1, "initial": [0.5, 0.5], "transition": transition.tolist(), "emissions": [block]}
    alignments, diagnostics = run("cpg", CORPUS / "dna/cpg_regions.parquet", states, [component])

    # hmmlearn has no context, so its states are pairs of a state and a base, and it counts the first base as 1 in 4.
    model = hmm.CategoricalHMM(8, n_features=4, implementation="scaling")
    model.startprob_, model.emissionprob_ = np.full(8, 1 / 8), np.tile(np.eye(4), (2, 1))
    model.transmat_ = np.einsum("st,tab->satb", transition, tables / tables.sum(2, keepdims=True)).reshape(8, 8)
    compared = 0
    for name, rows in alignments:
        x = pd.Index(list("ACGT")).get_indexer(rows.base.astype(str).str.upper())[:, None]
        if x.min() >= 0:  # It has no missing values either.
            np.testing.assert_allclose(diagnostics.log_likelihood[name] - np.log(4), model.score(x), rtol=1e-9)
            np.testing.assert_array_equal(rows.state_a1.astype(str), np.take(states, model.predict(x) // 4))
            compared += 1
    print(compared, "regions agree")


sleep()
cpg()
