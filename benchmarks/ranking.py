"""Ranking and counting beside scikit-learn's and PyOD's detectors, and what each part of AutoODGA adds.

python benchmarks/ranking.py DATA/suites

Each subfolder is a suite of .npz files that hold `y` (1 = outlier) and either `X` or a SciPy CSR matrix.
Every detector is fitted on all rows, without labels, and scores those rows.
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from joblib import Parallel, delayed
from pyod.models import cblof, copod, ecod, hbos, inne
from sklearn.ensemble import IsolationForest
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors
from sklearn.preprocessing import StandardScaler
from tables import print_table

from odga import AutoODGA

# Scores (higher is stranger) and flags, from the raw matrix, the one prepared for peers, and a seed.
Method = Callable[[Any, Any, int], tuple[Any, Any]]
Results = dict[str, dict[str, Any]]  # suite, method: an array of sets × (ROC-AUC, average precision, F1)
PYOD_SHARE = 0.1
DRAW = 0.005
LARGE_SUITE = 100  # sets; their mean needs only one seed


def ours(X: Any, prepared: Any, seed: int, **parameters: Any) -> tuple[Any, Any]:
    model = AutoODGA(random_state=seed, n_jobs=1, **parameters).fit(X)
    scores = model.outlier_score(X)
    return scores, scores > model.threshold_


def forest(X: Any, prepared: Any, seed: int) -> tuple[Any, Any]:
    model = IsolationForest(random_state=seed).fit(X)
    scores = model.score_samples(X)
    return -scores, scores < model.offset_


def knn(X: Any, prepared: Any, seed: int, k: int) -> tuple[Any, Any]:
    """PyOD's KNN, through scikit-learn so that sparse rows stay sparse."""
    scores = (
        NearestNeighbors(n_neighbors=min(k, X.shape[0] // 2), algorithm="brute").fit(prepared).kneighbors()[0][:, -1]
    )
    return scores, scores > np.quantile(scores, 1 - PYOD_SHARE)


def lof(X: Any, prepared: Any, seed: int) -> tuple[Any, Any]:
    model = LocalOutlierFactor(algorithm="brute")
    flags = model.fit_predict(prepared) == -1
    return -model.negative_outlier_factor_, flags


def pyod(X: Any, prepared: Any, seed: int, kind: type, scaled: bool) -> tuple[Any, Any]:
    """The detectors that measure distances get the prepared matrix. All of them need it dense."""
    data = prepared if scaled else X
    data = data[:, np.unique(data.indices)].toarray() if sp.issparse(data) else data
    # CBLOF raises if its clusters do not split into large and small ones; a user would try another seed.
    for attempt in range(seed * 10, seed * 10 + 9):
        try:
            model = kind(**({"random_state": attempt} if scaled else {})).fit(data)
            return model.decision_scores_, model.labels_
        except ValueError as error:
            failure = error
    raise failure


PEERS: dict[str, Method] = {
    "IsolationForest": forest,
    "kNN, k=5": partial(knn, k=5),
    "kNN, k=50": partial(knn, k=50),
    "LOF": lof,
    "ECOD": partial(pyod, kind=ecod.ECOD, scaled=False),
    "COPOD": partial(pyod, kind=copod.COPOD, scaled=False),
    "HBOS": partial(pyod, kind=hbos.HBOS, scaled=False),
    "CBLOF": partial(pyod, kind=cblof.CBLOF, scaled=True),
    "INNE": partial(pyod, kind=inne.INNE, scaled=True),
}
PARTS: dict[str, Method] = {
    "Without selection": partial(ours, selection=0),
    "Neighbour view only": partial(ours, views="neighbours"),
    "Interpolation view only": partial(ours, views="interpolation"),
}
METHODS: dict[str, Method] = {"AutoODGA": ours, **PEERS, **PARTS}
UNSEEDED = {"kNN, k=5", "kNN, k=50", "LOF", "ECOD", "COPOD", "HBOS"}


def load(path: Path) -> tuple[Any, Any]:
    stored = np.load(path)
    return (sp.load_npz(path) if "data" in stored else stored["X"]).astype(float), stored["y"]


def measure(path: Path, seeds: int, methods: list[str]) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    X, y = load(path)
    # What an expert would do first. Only the peers get this help.
    if path.parent.name == "text":
        prepared = TfidfTransformer(sublinear_tf=True).fit_transform(X)
    else:
        prepared = X if sp.issparse(X) else StandardScaler().fit_transform(X)
    found = {}
    seeds = 1 if len(list(path.parent.glob("*.npz"))) > LARGE_SUITE else seeds
    for name in methods:
        runs = [METHODS[name](X, prepared, seed) for seed in range(1 if name in UNSEEDED else seeds)]
        measures = [(roc_auc_score(y, s), average_precision_score(y, s), f1_score(y, flags)) for s, flags in runs]
        found[name] = np.mean(measures, axis=0)
    return found


def print_means(title: str, results: Results, methods: list[str], show: Callable[[Any], str]) -> None:
    rows = [[method, *(show(suite[method]) for suite in results.values())] for method in methods]
    print_table([title, *(f"{name} ({len(suite['AutoODGA'])})" for name, suite in results.items())], rows)


def print_duels(results: Results, peers: list[str]) -> None:
    def duel(suite: dict[str, Any], peer: str) -> str:
        lead = suite["AutoODGA"][:, 0] - suite[peer][:, 0]
        return f"{(lead > DRAW).sum()}–{(abs(lead) <= DRAW).sum()}–{(lead < -DRAW).sum()}"

    rows = [[peer, *(duel(suite, peer) for suite in results.values())] for peer in peers]
    print_table(["Wins–draws–losses against", *results], rows)


def print_losses(results: Results, names: dict[str, list[str]], peers: list[str], least: float) -> None:
    rows = []
    for suite, found in results.items():
        for index, name in enumerate(names[suite]):
            best = max(peers, key=lambda peer: found[peer][index, 0])
            own, theirs = found["AutoODGA"][index, 0], found[best][index, 0]
            if theirs - own >= least:
                rows.append((theirs - own, f"{suite}/{name}", f"{own:.2f}", f"{best}, {theirs:.2f}"))
    print_table(["Set", "AutoODGA", "Best peer"], [row[1:] for row in sorted(rows, reverse=True)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--each", action="store_true", help="list every set, not just the clear losses")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    arguments = parser.parse_args()
    peers = arguments.peers
    methods = ["AutoODGA", *peers, *PARTS]
    paths = sorted(arguments.folder.glob("*/*.npz"))
    if not paths:
        parser.error(f"no suites in {arguments.folder}")
    found = Parallel(arguments.jobs)(delayed(measure)(path, arguments.seeds, methods) for path in paths)
    results: Results = {}
    names: dict[str, list[str]] = {}
    for suite in dict.fromkeys(path.parent.name for path in paths):
        members = [index for index, path in enumerate(paths) if path.parent.name == suite]
        names[suite] = [paths[index].stem for index in members]
        results[suite] = {method: np.array([found[index][method] for index in members]) for method in methods}

    def ranking(sets: Any) -> str:
        return " / ".join(f"{mean:.3f}".lstrip("0") for mean in sets.mean(axis=0)[:2])

    print_means("ROC-AUC / average precision", results, ["AutoODGA", *peers], ranking)
    print_duels(results, peers)
    print_losses(results, names, peers, -np.inf if arguments.each else 0.1)
    print_means("F1", results, ["AutoODGA", *peers], lambda sets: f"{sets[:, 2].mean():.2f}")
    print_means("ROC-AUC / average precision", results, ["AutoODGA", *PARTS], ranking)


if __name__ == "__main__":
    main()
