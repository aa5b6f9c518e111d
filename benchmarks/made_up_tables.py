"""Random business tables. Published ones seldom have time stamps, codes, running totals or long ledgers."""

from string import ascii_uppercase, digits, hexdigits

import numpy as np
import polars as pl

SYLLABLES = [first + second for first in "bdfgklmnprstv" for second in "aeiou"]


class Maker:
    def __init__(self, rng: np.random.Generator, fewest_rows: int = 25):
        self.rng, self.n = rng, int(np.exp(rng.uniform(np.log(fewest_rows), np.log(fewest_rows + 4000))))
        self.columns, self.is_series = {}, rng.random() < 0.45
        self.n_keys = int(np.exp(rng.uniform(np.log(2), np.log(self.n / 2.5))))
        if self.is_series:
            self.n_keys = 1 if rng.random() < 0.55 else max(min(self.n_keys, self.n // 7), 1)
            self.key, self.step = np.arange(self.n) % self.n_keys, np.arange(self.n) // self.n_keys
            self.days = self.step * rng.choice([1, 1, 1, 7, 1 / 24])
        else:
            self.key = self.drawn(self.n_keys)
            self.days = self.step = rng.integers(0, rng.integers(60, 1500), self.n)
        self.days = self.days + rng.integers(14_000, 19_500)

    def drawn(self, n_levels: int) -> np.ndarray:
        shares = np.arange(1, n_levels + 1) ** -self.rng.choice([0.0, 0.0, 0.7, 1.3])
        return self.rng.choice(n_levels, self.n, p=shares / shares.sum())

    def word(self) -> str:
        size, *places = self.rng.integers(len(SYLLABLES), size=5).tolist()
        return "".join(SYLLABLES[place] for place in places[: 2 + size % 3])

    def names(self, count: int) -> np.ndarray:
        style, stem = self.rng.integers(6), self.word().title()
        if style == 0:
            return np.array([str(number) for number in self.rng.integers(100, 9000) + np.arange(count)])
        if style == 1:  # a family of codes, each an edit or two from another
            return np.array([f"{stem} {chr(65 + i % 26)}{'' if count <= 26 else i // 26}" for i in range(count)])
        if style == 2:
            letters = list(self.word().upper())
            return np.array(["".join(self.rng.choice(letters, self.rng.integers(2, 5))) for _ in range(count)])
        return np.array([self.word().title() + f" {stem}" * bool(style == 3) for _ in range(count)])

    def add(self, values, decimals: int | None = None, name: str = "") -> np.ndarray:
        if decimals is not None:
            values = np.round(values, decimals) + 0.0
        texts = values if decimals is None else [f"{value:.{decimals}f}" for value in values]
        self.columns[f"{self.word()}{len(self.columns)}{name}"] = pl.Series(list(map(str, texts)))
        return values

    def add_moments(self, days: np.ndarray) -> None:
        form = self.rng.choice(["%Y-%m-%d"] * 4 + ["%d.%m.%Y", "%m/%d/%Y"]) + " %H:%M:%S" * bool((days % 1).any())
        self.add(pl.Series((days * 1440).round().astype("M8[m]").astype("M8[ms]")).dt.to_string(form))

    def noise(self, size: float) -> np.ndarray:
        return size * self.rng.standard_t(self.rng.choice([6, 100, 100, 100]), self.n)

    def amount(self) -> np.ndarray:
        rng = self.rng
        return [
            lambda: self.add(rng.uniform(20, 200) * (1 + self.noise(rng.uniform(0.02, 0.22))), rng.integers(3)),
            lambda: self.add(rng.lognormal(rng.uniform(1, 10), rng.uniform(0.3, 1.2), self.n), rng.choice([0, 2])),
            lambda: self.add(rng.gamma(rng.uniform(2, 10), rng.uniform(1, 90), self.n), rng.integers(3)),
            lambda: self.add(rng.poisson(np.exp(rng.uniform(-3, 5)), self.n), 0),
            lambda: self.add(rng.integers(rng.integers(0, 21), rng.integers(25, 90), self.n), 0),
            lambda: self.add(rng.uniform(1, 9) * (rng.uniform(0, 3.5) + self.noise(1)), rng.integers(2)),
            self.heaped,
        ][rng.integers(7)]()

    def heaped(self) -> np.ndarray:
        """Shares or amounts that stop at a floor or a ceiling, as wages and votes do; perhaps with all their digits."""
        values = self.rng.gamma(self.rng.uniform(1, 6), self.rng.choice([0.03, 3, 300]), self.n)
        low, high = np.quantile(values, self.rng.choice([0, 1], 2) * self.rng.uniform(0, [0.6, 0.1]) * [1, -1] + [0, 1])
        values = values.clip(low, high) - low * self.rng.integers(2)
        return self.add(values, self.rng.choice([2, 2, 15]))

    def showers(self) -> None:
        wet = (self.rng.random(self.n) < self.rng.uniform(0.01, 0.3)) * self.rng.geometric(
            self.rng.uniform(0.05, 0.4), self.n
        )
        for _ in range(self.rng.integers(1, 3)):
            self.add(wet * self.rng.uniform(0.1, 1), self.rng.integers(1, 4))

    def by_key(self) -> None:
        rng, spread = self.rng, np.exp(self.rng.uniform(-3.3, 0.6))
        levels = rng.lognormal(4, spread, self.n_keys)
        levels[-1] *= rng.choice([1, 1, 1, 8, 50])  # a giant
        levels *= np.where(rng.random(self.n_keys) < rng.choice([0, 0, 0, 0, 0.5]), -1, 1)
        amounts = levels[self.key] * np.exp(self.noise(min(spread * np.exp(rng.uniform(-4.5, -1)), 0.3)))
        if rng.random() < 0.25:  # discounts, credits, or days without sales
            is_other = rng.random(self.n) < rng.uniform(0.04, 0.25)
            amounts[is_other] *= rng.choice([0, -1, rng.uniform(0.5, 0.9), rng.uniform(0.5, 0.9)])
        self.add(*((rng.poisson(np.abs(amounts)), 0) if rng.random() < 0.15 else (amounts, 2)))

    def by_two_keys(self) -> None:
        size = self.drawn(n_sizes := self.rng.integers(2, 7))
        self.add(self.names(n_sizes)[size])
        levels = self.rng.lognormal(3, 0.7, (self.n_keys, self.rng.choice([1, n_sizes]))) * np.arange(1, n_sizes + 1)
        self.add(levels[self.key, size] * np.exp(self.noise(self.rng.uniform(0.01, 0.08))), 2)

    def minority(self) -> None:
        """A small kind of rows that are far larger in everything, as lorries are among cars."""
        is_large = self.rng.random(self.n) < self.rng.uniform(0.01, 0.08) + 4 / self.n
        self.add(self.names(4)[np.where(is_large, 3, self.drawn(3))])
        for _ in range(self.rng.integers(1, 4)):
            usual = self.rng.uniform(3, 2000) * np.where(is_large, self.rng.uniform(2, 12), 1)
            self.add(usual * (1 + self.noise(self.rng.uniform(0.03, 0.15))), 1)

    def per_unit(self) -> None:
        units = self.add(self.rng.uniform(20, 900, self.n), 0)
        self.add(units * self.rng.lognormal(0, 0.6, self.n_keys)[self.key] * (1 + self.noise(0.04)), 1)

    def following(self) -> None:
        n_levels = self.rng.integers(2, max(self.n_keys, 3))
        self.add(self.names(n_levels)[self.rng.integers(n_levels, size=self.n_keys)[self.key]])

    def label(self) -> None:
        n_levels = self.rng.integers(2, 60)
        self.add(self.names(n_levels)[self.drawn(n_levels)])

    def few_words(self) -> None:
        words = [["yes", "no"], ["true", "false"], [self.word()[:2]], [self.word()], ["Y", "N"]][self.rng.integers(5)]
        self.add(np.array(words)[self.drawn(len(words))])

    def free_text(self) -> None:
        """Names and references, of which many a proper one is written like no other."""
        forms = [
            "{0}",
            "{0} {1}",
            "{0}-{1}",
            "{0}/{1}",
            "{0} ({1})",
            "{0}, {1}",
            "St. {0}",
            "{0} d'{1}",
            "{0} {2}",
            "{0}é",
        ]
        forms += [
            "{0} & {1}",
            "Mc{0}",
            "{0} {3}",
            "{0} II",
            "{0}ö{2}",
            "{0} de la {1}",
            "{0}.{1}",
            "{0} - {1}",
            "{0} +",
        ]
        if self.rng.random() < 0.4:
            forms = [
                "{2}-{2}",
                "{2}",
                "S{2}",
                "{2},{2}",
                "{3}{2}",
                "{2}-{2}{2}",
                "{2}a",
                "{3}",
                "{2}; {2}",
                "{2} {3}",
                "e{2}",
            ]
        forms, count = self.rng.permutation(forms), int(self.n * self.rng.choice([0.1, 0.5, 3])) + 3
        chosen = forms[np.minimum(self.rng.zipf(self.rng.uniform(1.6, 3), count), len(forms)) - 1]
        parts = (
            (self.word().title(), self.word().title(), self.rng.zipf(1.3) % 9999, self.word()[:3].upper())
            for _ in chosen
        )
        self.add(np.array([form.format(*own) for form, own in zip(chosen, parts, strict=True)])[self.drawn(count)])

    def rare_names(self) -> None:
        """A few large towns, and villages that occur once."""
        cells, n_rare = self.names(8)[self.drawn(8)].astype(object), int(self.n * self.rng.uniform(0.005, 0.1)) + 1
        cells[self.rng.choice(self.n, n_rare)] = self.names(n_rare)
        self.add(cells)

    def kindred_names(self) -> None:
        """Proper names that differ from a frequent one in their ending, their last mark, or a syllable."""
        rng, n_common = self.rng, self.rng.integers(2, 12)
        marks = [[""], [""], [" A", " B"], [" I", " II"], [" 7", " 8"], ["+", "-"]][rng.integers(6)]
        stem = self.word().title()[: rng.choice([2, 8])]
        common = [
            (stem if marks[1:] and rng.random() < 0.6 else self.word().title()) + rng.choice(marks)
            for _ in range(n_common)
        ]
        cells = np.array(common, object)[self.drawn(n_common)]
        for row in rng.choice(self.n, rng.integers(1, 6)):
            name, ending = cells[row], rng.choice(list("CDIX9a+-" if marks[1:] else "aaaeionrs"))
            cut = rng.integers(2, max(len(name) - 1, 3))
            kin = [name + ending, name[:-1] + ending, name[:-1] + ending, name + "ia", name[:cut] + name[cut + 2 :]]
            cells[row] = kin[rng.integers(3 if marks[1:] else 5)]
        self.add(cells)

    def lots(self) -> None:
        """Numbers that repeat by chance. Those of invoices come in many lengths, and the short ones repeat most."""
        highest = (
            self.n * self.rng.integers(3, 40)
            if self.n % 2
            else 10 ** self.rng.choice(self.rng.integers(2, 10, 4), self.n)
        )
        self.add(self.rng.integers(highest // 10, highest, self.n), 0, "_id")

    def places(self) -> None:
        n_lands = self.rng.integers(2, 12)
        land = self.rng.integers(n_lands, size=self.n_keys)
        self.add(self.names(n_lands)[land[self.key]])
        scatter = self.rng.choice([0, 0, 0.03])
        for reach in (60, 150):
            centre = self.rng.uniform(-reach, reach, n_lands)[land] + self.rng.normal(
                0, self.rng.uniform(0.5, 4), self.n_keys
            )
            self.add(centre[self.key] + self.noise(scatter), 3)

    def classes(self) -> None:
        which = self.drawn(n_levels := self.rng.integers(2, 5))
        self.add(self.names(n_levels)[which])
        for _ in range(self.rng.integers(2, 9)):
            self.add(self.rng.normal(0, 3, n_levels)[which] + self.noise(1), 2)

    def identifier(self) -> None:
        numbers, prefix = (
            self.rng.permutation(10 * self.n)[: self.n] + 10 ** self.rng.integers(5, 8),
            self.word()[:2].upper(),
        )
        slugs = ["-".join(self.word()[1:] for _ in range(self.rng.integers(1, 4))) for _ in numbers[:2000]]
        codes = ["".join(chr(65 + number // 26**place % 26) for place in range(3)) for number in numbers]
        self.add(
            codes
            if self.n < 400 and self.rng.random() < 0.5
            else slugs
            if self.n <= 2000 and self.rng.random() < 0.5
            else [f"{prefix}-{number}" for number in numbers]
        )

    def formatted_code(self) -> None:
        """Such as a telephone number, a plate, a key in hexadecimal or an address."""
        rng = self.rng
        alphabets = [list(each) for each in (digits, digits, ascii_uppercase, hexdigits[:16])]
        cells = np.full(self.n, rng.choice(["", "", "(", f"{self.word()[:3].upper()}-", self.word()]), object)
        for place in range(rng.integers(1, 5)):
            letters = rng.choice(alphabets[rng.integers(4)], (self.n, rng.integers(2, 7)))
            cells += rng.choice(list("-- ./:")) * bool(place) + np.array(list(map("".join, letters)), object)
        if rng.random() < 0.25:
            people = [self.word() if self.n % 2 else f"user{row}" for row in range(self.n)]
            cells = np.array(people, object) + f"@{self.word()}.org"
        self.add(cells)

    def formula(self) -> None:
        parts = [self.amount() for _ in range(self.rng.choice([2, 2, 3, 6]))]
        is_product = len(parts) == 2 and self.rng.random() < 0.7
        is_off = self.rng.random(self.n) < self.rng.choice([0, 0, 0, 0.08])  # sums that are kept by hand
        total = parts[0] * parts[1] if is_product else sum(parts)
        self.add(total + is_off * np.rint(self.noise(0.0005 * total.mean())), 2)

    def bounded(self) -> None:
        whole = self.add(self.rng.lognormal(3, 0.8, self.n), 2)
        share = self.rng.beta(self.rng.uniform(1, 5), self.rng.uniform(0.7, 1.6), self.n)
        self.add(share * self.rng.choice([1, 100]) if self.rng.random() < 0.3 else whole * share, 2)

    def second_date(self) -> None:
        usual = self.rng.lognormal(1.5, 1) * self.rng.lognormal(0, self.rng.choice([0, 0.8]), self.n_keys)[self.key]
        self.add_moments(
            self.days + np.ceil(usual * self.rng.gamma(shape := self.rng.choice([1, 4, 30]), 1 / shape, self.n))
        )

    def date_parts(self) -> None:
        dates = pl.Series(self.days.astype("M8[D]"))
        for part in (dates.dt.year(), dates.dt.month(), dates.dt.day()):
            self.add(part.to_numpy(), 0)

    def hours(self) -> None:
        middle = self.rng.uniform(0, 24) + self.rng.choice([0, 8]) * (self.key % 3)
        hours = (middle + (self.noise(1) if self.rng.random() < 0.5 else self.rng.uniform(-5, 5, self.n))) % 24
        if self.rng.random() < 0.5:
            self.add_moments(np.floor(self.days) + hours / 24)
            return
        for start in [hours, hours + 8 + self.noise(0.3)][: self.rng.integers(1, 3)]:
            self.add([f"{int(hour) % 24:02}:{int(hour % 1 * 60):02}" for hour in start])

    def curve(self) -> None:
        rng, size = self.rng, np.exp(self.rng.uniform(-5, -2.3))
        walk = rng.normal(0, size * rng.choice([0, 0.3, 1]), self.step.max() + 1).cumsum()[self.step]
        weekly = rng.normal(0, rng.choice([0, 0, 0.4]), 7)[self.days.astype(int) % 7]
        yearly = rng.choice([0, 0.4]) * np.sin(self.days / (58.1 if (self.days % 1 == 0).all() else 0.159))
        trend = rng.normal(0, 0.5) * self.step / self.step.max()
        moment = rng.integers(self.step.max())
        trend += rng.choice([0, 0, 0.4]) * (self.step > moment) - rng.choice([0, 0.2]) * (self.step == moment // 2) * (
            self.n_keys > 20
        )
        if (self.days % 1).any() and rng.random() < 0.5:  # a load in office hours
            trend, walk, weekly, yearly = 1.2 * (np.abs(self.days % 1 - 0.55) < 0.2) * (self.days % 7 < 5), 0, 0, 0
        self.add(
            rng.lognormal(5, 1, self.n_keys)[self.key] * np.exp(walk + weekly + yearly + trend + self.noise(size)), 1
        )

    def running_total(self) -> None:
        growth = np.exp(self.rng.uniform(0, 6) * self.step / self.step.max())
        steps = self.rng.poisson(self.rng.uniform(1, 30) * growth * np.exp(self.noise(0.3)))
        self.add(
            pl.DataFrame({"key": self.key, "n": steps}).select(pl.col("n").cum_sum().over("key"))["n"].to_numpy(), 0
        )

    def second_key(self) -> None:
        self.add(self.step + 1, 0, "_id")


def disputed(rng: np.random.Generator) -> pl.DataFrame:
    """What several sources say of the same things."""
    maker, n_sources, n_things = Maker(rng), rng.integers(8, 35), rng.integers(30, 120)
    things, sources = np.divmod(np.arange(n_sources * n_things), n_sources)
    maker.add(maker.names(n_things)[things])
    kind = rng.integers(3)
    for _ in range(rng.integers(2, 6)):
        minutes = rng.integers(1440, size=n_things)
        clocks = np.array([f"{minute // 60}:{minute % 60:02}" for minute in minutes])
        maker.add([clocks, minutes, maker.names(n_things)][kind][things])
    maker.add(maker.names(n_sources)[sources])
    return pl.DataFrame(maker.columns)


def habitual(rng: np.random.Generator) -> pl.DataFrame:
    """Each key has a favourite, such as a town's own team, and many proper exceptions or blanks."""
    maker, n_keys, n_rows = Maker(rng), rng.integers(20, 200), rng.integers(500, 2000)
    maker.n, teams = n_rows, maker.names(n_keys)
    keys = maker.drawn(n_keys)
    maker.add(maker.names(n_keys)[keys])
    for _ in range(rng.integers(1, 4)):
        others = np.where(
            rng.random(n_rows) < rng.random(), (keys + rng.geometric(0.4, n_rows)) % n_keys, maker.drawn(n_keys)
        )
        cells = rng.permutation(teams)[np.where(rng.random(n_rows) < rng.uniform(0.1, 0.6), others, keys)]
        maker.add(np.where(rng.random(n_rows) < rng.choice([0, 0, 0.08, 0.3]), "", cells))
    maker.amount()
    return pl.DataFrame(maker.columns)


def _with_key_and_time(maker: Maker, has_key: bool) -> list:
    """Adds them, and gives the parts that can follow."""
    rng = maker.rng
    parts = [maker.amount] * 3 + [maker.showers, maker.label, maker.identifier, maker.formatted_code]
    parts += [maker.formula, maker.bounded, maker.bounded]
    if has_key:
        maker.add(maker.names(maker.n_keys)[maker.key], name=rng.choice(["", "_id"]))
        parts += [maker.by_key] * 6 + [maker.per_unit, maker.by_two_keys, *[maker.following, maker.places] * 2]
    if maker.is_series and has_key and rng.random() < 0.4:
        maker.second_key()
    elif maker.is_series or rng.random() < 0.4:
        is_open = maker.is_series or rng.random() < 0.6
        maker.days = maker.days if is_open else maker.days // 7 * 7 + 4 + maker.days % 5  # Monday to Friday
        maker.add_moments(maker.days)
        parts += [maker.second_date, maker.second_date, maker.second_date, maker.date_parts]
    if maker.is_series:
        return parts + [maker.curve] * 22 + [maker.running_total] * 5
    return parts + [maker.hours] * 4 + [maker.classes, maker.minority, maker.bounded, maker.bounded, maker.identifier]


def narrow(rng: np.random.Generator) -> pl.DataFrame:
    """One structure alone, whose last columns are meant to get the slips."""
    maker = Maker(rng, fewest_rows=60)
    if rng.random() < 0.5:
        maker.amount()
    if rng.random() < 0.12:
        rng.choice([*[maker.kindred_names] * 3, maker.lots, maker.free_text])()
    elif not maker.is_series or rng.random() < 0.9:
        parts = _with_key_and_time(maker, maker.n_keys > 1 and (maker.is_series or rng.random() < 0.6))
        parts[rng.integers(len(parts))]()
    else:
        maker.add_moments(maker.days // 7 * 7 + 4 + maker.days % rng.choice([5, 5, 7]))
    return pl.DataFrame(maker.columns)


def with_typical_slip(rng: np.random.Generator) -> tuple[pl.DataFrame, str]:
    """A table, and the kind of slip that is typical of its last column and that random draws seldom make."""
    maker, which = Maker(rng, fewest_rows=100), rng.integers(6)
    maker.amount()
    if which == 0:
        maker.add(rng.uniform(20, 200) * (1 + maker.noise(rng.uniform(0.03, 0.2))), rng.integers(2))
    elif which == 1:
        maker.add(maker.add(rng.lognormal(1, 0.8, maker.n), 2) * rng.beta(*rng.uniform(0.9, [3, 1.5]), maker.n), 2)
    elif which == 2:
        maker.n_keys, maker.key, maker.step = 1, np.zeros(maker.n, int), np.arange(maker.n)
        maker.add_moments(maker.step + 18_000)
        for _ in range(rng.integers(1, 4)):
            maker.running_total()
    elif which == 3:
        maker.n_keys = maker.n // rng.integers(3, 12)
        maker.key = rng.integers(maker.n_keys, size=maker.n)
        maker.add(maker.names(maker.n_keys)[maker.key])
        maker.places()
    else:
        (maker.identifier if which == 4 else maker.hours)()
    return pl.DataFrame(maker.columns), ("zeros", "above its bound", "newest", "site", "accent", "other time")[which]


def sorted_by_one(frame: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Perhaps with some rows that were entered late, which is no error."""
    cells = frame[:, int(rng.integers(frame.width))]
    places = cells.cast(pl.Float64, strict=False).rank().fill_null(cells.rank()).to_numpy()
    is_late = rng.random(len(places)) < rng.choice([0, 0, 0.003, 0.01, 0.04])
    return frame[np.argsort(places + is_late * rng.exponential(len(places) / 20, len(places)), kind="stable")]


def long(rng: np.random.Generator) -> pl.DataFrame:
    return made_up(rng, fewest_rows=int(rng.integers(4000, 16_000)))


def made_up(rng: np.random.Generator, fewest_rows: int = 25) -> pl.DataFrame:
    maker = Maker(rng, fewest_rows)
    texts = [maker.free_text, maker.free_text, maker.few_words, maker.rare_names, maker.kindred_names, maker.lots]
    for part in rng.choice(texts, rng.integers(3)):
        part()
    parts = _with_key_and_time(maker, maker.n_keys > 1)
    for place in rng.choice(len(parts), rng.integers(2, 4)):
        parts[place]()
    return pl.DataFrame(maker.columns)
