"""Made-up data that several test modules use."""

import numpy as np
import polars as pl
import scipy.sparse as sp


def gaussian(rows=1000, columns=5, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def correlated(rows=1000, columns=6, seed=0):
    """Every column is the same factor plus a little noise."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, 1)) + 0.1 * rng.normal(size=(rows, columns))


def word_counts(rows=400, words=3000, length=30, seed=0):
    rng, chances = np.random.default_rng(seed), 1 / np.arange(1, words + 1)
    drawn = rng.choice(words, rows * length, p=chances / chances.sum())
    return sp.csr_array((np.ones(len(drawn)), (np.repeat(np.arange(rows), length), drawn)), shape=(rows, words))


def orders(rows=600, seed=0):
    """A mixed table in which the total follows the quantity, and the currency the country."""
    rng = np.random.default_rng(seed)
    quantity, country = rng.integers(1, 40, rows), rng.choice(["DE", "FR", "US"], rows)
    phrases = ["leave at the door", "call before delivery", "ring the bell twice", "deliver after noon", "gift wrap"]
    return pl.DataFrame(
        {
            "order id": [f"SECRET-{seed}-{row:06}" for row in range(rows)],
            "day": np.datetime64("2025-01-01") + (31 * seed + rng.integers(0, 31, rows)).astype("m8[D]"),
            "country": country,
            "currency": np.where(country == "US", "USD", "EUR"),
            "express": rng.random(rows) < 0.3,
            "quantity": quantity,
            "total": np.round(12.5 * quantity + rng.normal(0, 3, rows), 2),
            "weight": np.round(rng.normal(20, 3, rows), 1),
            "note": [" ".join(rng.choice(phrases, 4)) for _ in range(rows)],
        }
    )


def sales(seed=0, rows=2000):
    """Twelve products, each with its own price, and a total that follows from the other cells."""
    rng = np.random.default_rng(seed)
    product = rng.integers(12, size=rows)
    price = np.geomspace(3, 400, 12)[product] * rng.uniform(0.95, 1.05, rows)
    quantity, discount = rng.geometric(0.3, rows), rng.choice([0, 0.05, 0.1], rows, p=[0.7, 0.2, 0.1])
    return pl.DataFrame(
        {
            "product": [f"p{kind}" for kind in product],
            "region": rng.choice(list("NESW"), rows),
            "price": price,
            "quantity": quantity,
            "discount": discount,
            "total": price * quantity * (1 - discount),
        }
    )


def with_cell(table, row, column, value):
    cells = table[column].to_list()
    cells[row] = value
    return table.with_columns(pl.Series(column, cells, strict=False))
