"""The paper's genetic operators: parents, single-point crossover and mutation."""

import numpy as np

from odga.detectors.paper.genome import Genome
from odga.kernels.matrix import Matrix, overwritten, splice


def pick_parents(cluster: Matrix, rate: float, most: int, rng: np.random.Generator) -> Matrix:
    """The share `rate` of the rows, in random order. They come in pairs: one at least, if `most` allows."""
    size = cluster.shape[0]
    pairs = min(max(round(rate * size / 2), 1), size // 2, most // 2)
    return cluster[rng.choice(size, 2 * pairs, replace=False)]


def cross(parents: Matrix, genome: Genome, rate: float, rng: np.random.Generator) -> Matrix:
    """Rows 0 and 1 are a pair, and so on. With probability `rate`, a pair is cut at one gene and swaps its tails."""
    pairs = parents.shape[0] // 2
    cuts = rng.integers(1, max(len(genome), 2), pairs)
    cuts[rng.random(pairs) >= rate] = len(genome)
    partners = parents[np.arange(2 * pairs) ^ 1]
    return splice(parents, partners, genome.gene, np.repeat(cuts, 2))


def mutate(children: Matrix, genome: Genome, rate: float | None, rng: np.random.Generator) -> Matrix:
    """Redraw each gene with probability `rate`. None is the paper's 1/L: one gene a child, on average."""
    n_genes = children.shape[0] * len(genome)
    # Drawing the hits, and not a number for every gene, keeps the cost with the non-zeros.
    hits = rng.choice(n_genes, rng.binomial(n_genes, 1 / max(len(genome), 1) if rate is None else rate), replace=False)
    if not len(hits):
        return children
    mutants, genes = np.divmod(hits, len(genome))
    columns, owner = genome.columns_of(genes)
    rows = mutants[owner]
    return overwritten(children, rows, columns, genome.redraw(columns, owner, children[rows, columns], rng))
