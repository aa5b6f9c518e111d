"""k-means with interpolation: the clustering step of ODGA."""

from dataclasses import dataclass

import numpy as np

from odga.detectors.paper.breeding import cross, mutate, pick_parents
from odga.detectors.paper.genome import Genome
from odga.kernels.kmeans import Clustering, kmeans
from odga.kernels.matrix import Array, Matrix, squared_distances, stack


@dataclass(frozen=True)
class Breeding:
    """The settings of the genetic algorithm, as `ODGA` documents them."""

    parent_rate: float = 0.2
    crossover_rate: float = 0.8
    mutation_rate: float | None = None
    n_generations: int = 3
    n_rounds: int = 3
    max_growth: float = 1.0


@dataclass(frozen=True)
class Evolution:
    clustering: Clustering  # of the original rows only
    children: Matrix
    fitness: Array  # of each cluster, at the start and after each round


def evolve(rows: Matrix, start: Array, genome: Genome, breeding: Breeding, rng: np.random.Generator) -> Evolution:
    """One run: cluster, interpolate the worst cluster, and cluster again."""
    n = rows.shape[0]
    room = int(breeding.max_growth * n / max(breeding.n_rounds, 1))
    population, clustering = rows, kmeans(rows, start)
    history = [fitness(clustering)]
    for _ in range(breeding.n_rounds):
        sparsest = population[clustering.labels == worst_cluster(history[-1], clustering.sizes)]
        population = stack([population, interpolate(sparsest, genome, breeding, room, rng)])
        clustering = kmeans(population, start=clustering.centroids)
        history.append(fitness(clustering))
    originals = Clustering(clustering.centroids, clustering.labels[:n], clustering.distances[:n])
    return Evolution(originals, population[n:], np.array(history))


def interpolate(cluster: Matrix, genome: Genome, breeding: Breeding, room: int, rng: np.random.Generator) -> Matrix:
    """At most `room` children. Those of one generation can be parents in the next."""
    size = cluster.shape[0]
    for _ in range(breeding.n_generations):
        parents = pick_parents(cluster, breeding.parent_rate, size + room - cluster.shape[0], rng)
        if not parents.shape[0]:
            break
        children = mutate(cross(parents, genome, breeding.crossover_rate, rng), genome, breeding.mutation_rate, rng)
        cluster = stack([cluster, children])
    return cluster[size:]


def fitness(clustering: Clustering) -> Array:
    """Each cluster's mean distance to its centroid, over the mean distance from there to the other centroids.

    Smaller is better. An empty cluster has NaN, and one without others has its mean distance alone.
    """
    filled = clustering.sizes > 0
    centroids = clustering.centroids[filled].astype(np.float64)
    apart = np.sqrt(squared_distances(centroids, centroids))
    np.fill_diagonal(apart, 0)
    between = apart.sum(axis=1) / max(len(centroids) - 1, 1)
    ratios = np.full(len(filled), np.nan)
    ratios[filled] = clustering.mean_distances[filled] / np.where(between > 0, between, 1)
    return ratios


def worst_cluster(fitness: Array, sizes: Array) -> int:
    """The one with the largest fitness, among those with the two rows that breeding takes."""
    return int(np.where(sizes >= 2, fitness, -1).argmax())
