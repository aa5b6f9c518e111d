"""Made-up logs of events without any strange entity, and strange entities to add to them."""

import numpy as np
import polars as pl

STEPS = ["open", "read", "parse", "check", "write", "close"]


def _owners(rng, n, typical):
    """A few entities are very active, and some have one event."""
    return np.repeat(np.arange(n), rng.lognormal(np.log(typical), 1.1, n).astype(int) + 1)


def _popular(rng, n_items, size):
    shares = 1 / np.arange(3, n_items + 3)
    return rng.choice(n_items, size, p=shares / shares.sum())


def ratings(n=1500, seed=0):
    rng, quality = np.random.default_rng(seed), np.random.default_rng(0).normal(3.7, 0.4, 400)
    users = _owners(rng, n, 12)
    films = _popular(rng, 400, len(users))
    stars = quality[films] + rng.normal(0, 0.3, n)[users] + rng.normal(0, 0.7, len(users))
    return pl.DataFrame({"user": users, "film": [f"F{film}" for film in films], "rating": stars.round().clip(1, 5)})


def jobs(n=1500, seed=0):
    """Each job opens, repeats its work a few times, perhaps retries, and closes."""
    rng = np.random.default_rng(seed)
    steps = [["open", *STEPS[1:-1] * rng.integers(1, 6), *["retry"] * rng.poisson(0.2), "close"] for _ in range(n)]
    return pl.DataFrame({"job": [f"j{job}" for job in range(n)], "step": steps}).explode("step")


def payments(n=1500, seed=0):
    rng = np.random.default_rng(seed)
    vendors = _owners(rng, n, 6)
    days = np.datetime64("2024-01-01") + rng.integers(365, size=len(vendors))
    amounts = np.exp(rng.normal(5, 0.8, n)[vendors] + rng.normal(0, 0.5, len(vendors))).round(2)
    return pl.DataFrame({"vendor": [f"V{vendor}" for vendor in vendors], "date": days, "amount": amounts}).sort(
        "date", maintain_order=True
    )


def clicks(n=1500, seed=0):
    rng = np.random.default_rng(seed)
    users = _owners(rng, n, 8)
    times = np.datetime64("2024-01-01", "ms") + 1000 * rng.integers(30 * 86_400, size=len(users))
    pages, browsers = _popular(rng, 3000, len(users)), rng.choice(["a", "b", "c"], n, p=[0.7, 0.28, 0.02])
    return pl.DataFrame(
        {"user": users, "page": [f"/p/{page}" for page in pages], "browser": browsers[users], "time": times}
    )


CLEAN = {"ratings": ratings, "jobs": jobs, "payments": payments, "clicks": clicks}
_SECONDS = np.datetime64("2024-01-05", "ms") + 2000 * np.arange(60)
# The log, the strange entity's events, and the start of its reason.
STRANGE = {
    "gives 1 to all": (
        ratings,
        {"film": [f"F{film}" for film in range(45)], "rating": [1] * 43 + [3, 4]},
        "rating is 1 in 43 of 45 events, where 3.",
    ),
    "has a new step": (jobs, {"step": [*STEPS[:3], "panic", *STEPS[3:]]}, "has step panic, which 0.067% of jobs have"),
    "never closes": (jobs, {"step": STEPS[:-1]}, "lacks step close, which 99.9% of jobs have"),
    "writes before it checks": (jobs, {"step": ["open", "read", "parse", "write", "check", "close"]}, "has step "),
    "writes too often": (jobs, {"step": ["open", *STEPS[1:-1], *["write"] * 9, "close"]}, "has "),
    "is paid far too much": (
        payments,
        {"date": np.datetime64("2024-03-01") + np.array([0, 31, 70, 150]), "amount": [120, 80, 9e6, 140]},
        "has amount 9000000, where about 1",
    ),
    "is a robot": (
        clicks,
        {"page": [f"/p/{page}" for page in range(60)], "browser": "a", "time": _SECONDS},
        "has 60 events, ",
    ),
}


def with_strange(kind, seed=0):
    """The strange entity is the last."""
    make, cells, _ = STRANGE[kind]
    log = make(seed=seed)
    key = pl.lit(99_999).cast(log.dtypes[0]).alias(log.columns[0])
    return pl.concat([log, pl.DataFrame(cells, strict=False).select(key, pl.all()).cast(log.schema)])
