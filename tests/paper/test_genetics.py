import numpy as np
import pytest
import scipy.sparse as sp

from odga.detectors.paper.breeding import cross, mutate, pick_parents
from odga.detectors.paper.genome import Genome, plain_attributes
from odga.detectors.paper.interpolation import Breeding, evolve, fitness, worst_cluster
from odga.encode.points import Attributes
from odga.kernels.kmeans import assign
from odga.kernels.matrix import dense

containers = pytest.mark.parametrize("container", [np.array, sp.csr_array])

# A measurement, a category of three levels, a yes or no, a category of two levels, and the measurement's gap mark.
MIXED = Attributes(
    attribute=np.array([0, 1, 1, 1, 4, 5, 5, 0]),
    is_indicator=np.array([0, 1, 1, 1, 1, 1, 1, 1], bool),
    is_level=np.array([0, 1, 1, 1, 0, 1, 1, 0], bool),
)
MIXED_ROWS = np.array([[-2.0, 1, 0, 0, 3, 1, 0, 0], [5, 0, 2, 0, 0, 0, 1, 0], [0, 0, 0, 3, 3, 1, 0, 2]] * 100)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def plain_genome(rows):
    return Genome.of(rows, plain_attributes(rows))


def test_fitness_is_mean_distance_over_mean_distance_to_other_centroids():
    rows = np.array([[-1.0], [1], [8], [12], [30]])
    clustering = assign(rows, np.array([[0.0], [10], [30], [1000]]))
    np.testing.assert_allclose(fitness(clustering), [1 / 20, 2 / 15, 0, np.nan])
    assert worst_cluster(fitness(clustering), clustering.sizes) == 1


def test_a_lone_row_is_never_the_worst_cluster():
    assert worst_cluster(np.array([9.0, 0.1, np.nan]), np.array([1, 2, 0])) == 1


@pytest.mark.parametrize(
    ("size", "rate", "most", "count"), [(100, 0.2, 99, 20), (100, 1, 7, 6), (3, 0.1, 9, 2), (1, 1, 9, 0)]
)
def test_parents_are_distinct_rows_in_pairs(size, rate, most, count, rng):
    parents = pick_parents(np.arange(size)[:, None], rate, most, rng)
    assert len(parents) == len(np.unique(parents)) == count


@containers
def test_crossover_swaps_the_tails_at_one_inner_point(container, rng):
    parents = container(np.array([[1.0, 2, 3], [4, 5, 6]] * 50))
    pairs = dense(cross(parents, plain_genome(parents), 1, rng)).reshape(50, 6)
    assert set(map(tuple, pairs)) == {(1, 5, 6, 4, 2, 3), (1, 2, 6, 4, 5, 3)}
    np.testing.assert_array_equal(dense(cross(parents, plain_genome(parents), 0, rng)), dense(parents))


@containers
def test_a_child_never_has_half_an_attribute(container, rng):
    rows = container(MIXED_ROWS)
    genome = Genome.of(rows, MIXED)
    children = dense(mutate(cross(rows, genome, 1, rng), genome, 0.5, rng))
    assert set(map(tuple, children[:, 1:4])) == {(1, 0, 0), (0, 2, 0), (0, 0, 3)}
    assert set(map(tuple, children[:, 5:7])) == {(1, 0), (0, 1)}
    assert not (children[:, 0] * children[:, 7]).any()


@containers
def test_mutation_draws_within_the_scope_and_flips_what_has_two_values(container, rng):
    rows = container(MIXED_ROWS)
    mutants = dense(mutate(rows, Genome.of(rows, MIXED), 1, rng))
    assert -2 <= mutants[:, 0].min() < -1.8
    assert 4.8 < mutants[:, 0].max() <= 5
    np.testing.assert_array_equal(mutants[:, 4:7], [3, 1, 1] - MIXED_ROWS[:, 4:7])


def test_mutation_can_draw_a_rare_level_only_where_rows_have_one(rng):
    rows = np.vstack([MIXED_ROWS, np.zeros(8)])
    assert (0, 0, 0) in set(map(tuple, mutate(rows, Genome.of(rows, MIXED), 1, rng)[:, 1:4]))


def test_by_default_one_gene_of_a_child_mutates(rng):
    rows = rng.normal(size=(4000, 20))
    assert (mutate(rows, plain_genome(rows), None, rng) != rows).sum(axis=1).mean() == pytest.approx(1, abs=0.06)


def test_sparse_rows_breed_sparse_children_and_growth_is_bounded(rng):
    rows = sp.random_array((200, 5000), density=0.002, format="csr", rng=rng)
    breeding = Breeding(1, 0.8, None, n_generations=50, n_rounds=2, max_growth=1.5)
    evolution = evolve(rows, dense(rows[:2]), plain_genome(rows), breeding, rng)
    assert sp.issparse(evolution.children)
    assert evolution.children.shape == (300, 5000)
    assert evolution.children.nnz / 300 < 15
    assert len(evolution.clustering.labels) == 200


def test_only_the_worst_cluster_breeds(rng):
    rows = np.vstack([rng.normal(0, 0.1, (50, 3)), rng.normal(100, 5, (20, 3))])
    evolution = evolve(rows, rows[[0, -1]], plain_genome(rows), Breeding(0.5, 1, 0, 2, 2, 5), rng)
    assert len(evolution.children) > 20
    assert np.isin(evolution.children, rows[50:]).all()
    assert evolution.fitness.shape == (3, 2)
