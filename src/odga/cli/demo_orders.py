"""A made-up table of orders, with a few planted errors. It is the same on every machine."""

import csv
import io
from datetime import date, timedelta
from random import Random
from typing import NamedTuple

N_ORDERS = 2000
# Price, and weight in kilograms.
_PRODUCTS = {
    "Notebook": (4.5, 0.3),
    "Stapler": (9.0, 0.4),
    "Water bottle": (14.0, 0.3),
    "Desk lamp": (29.0, 1.2),
    "Keyboard": (45.0, 0.8),
    "Backpack": (59.0, 0.9),
    "Headphones": (89.0, 0.4),
    "Office chair": (149.0, 12.0),
}
_COUNTRIES = {
    "Berlin": "Germany",
    "Hamburg": "Germany",
    "Paris": "France",
    "Marseille": "France",
    "Madrid": "Spain",
    "Valencia": "Spain",
    "Milan": "Italy",
    "Naples": "Italy",
}


class DemoOrder(NamedTuple):
    order_id: str
    ordered: date
    delivered: date
    city: str
    country: str
    product: str
    price: float
    quantity: int
    total: float
    weight_kg: float


def orders_with_errors() -> tuple[str, dict[int, str]]:
    """The table as CSV, and what was planted in which row."""
    draw = Random(0).random  # Python promises the same numbers from this method alone.
    orders, planted = [_order(row, [draw() for _ in range(6)]) for row in range(N_ORDERS)], {}

    def plant(start: int, product: str, error: str) -> tuple[int, DemoOrder]:
        row = next(row for row in range(start, N_ORDERS) if orders[row].product == product)
        planted[row] = error
        return row, orders[row]

    row, order = plant(130, "Desk lamp", "a total with a slipped decimal point")
    orders[row] = order._replace(total=10 * order.total)
    row, order = plant(410, "Notebook", "a price that is wrong for its product")
    orders[row] = order._replace(price=29.0, total=29.0 * order.quantity)
    row, order = plant(680, "Keyboard", "a typo")
    orders[row] = order._replace(product="Keybaord")
    row, order = plant(950, "Backpack", "a country that is wrong for its city")
    orders[row] = order._replace(city="Madrid", country="France")
    row, order = plant(1220, "Stapler", "a code for unknown")
    orders[row] = order._replace(weight_kg=-999)
    row, order = plant(1490, "Headphones", "a delivery before its order")
    orders[row] = order._replace(delivered=order.ordered - timedelta(days=20))
    row, _ = plant(1760, "Water bottle", "an order that was entered twice")
    orders[row] = orders[row - 1]

    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(DemoOrder._fields)
    for order in orders:
        writer.writerow(
            [*order[:6], f"{order.price:.2f}", order.quantity, f"{order.total:.2f}", f"{order.weight_kg:g}"]
        )
    return text.getvalue(), planted


def _order(row: int, lots: list[float]) -> DemoOrder:
    ordered = date(2025, 1, 1) + timedelta(days=row * 365 // N_ORDERS)
    delivered = ordered + timedelta(days=1 + int(5 * lots[0]))
    city, product = list(_COUNTRIES)[int(len(_COUNTRIES) * lots[1])], list(_PRODUCTS)[int(len(_PRODUCTS) * lots[2])]
    list_price, weight = _PRODUCTS[product]
    price, quantity = round(list_price * (0.95 + 0.1 * lots[3]), 2), 1 + int(8 * lots[4] * lots[4])
    packed = round(weight * quantity * (1.05 + 0.15 * lots[5]), 2)
    total = round(price * quantity, 2)
    return DemoOrder(
        f"A-{10_001 + row}", ordered, delivered, city, _COUNTRIES[city], product, price, quantity, total, packed
    )
