import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from odga.write.comparison import CONFUSION_MEASURES, FLAG_MEASURES, RANKING_MEASURES, Comparison, comparison_page


def compared(**roc_aucs):
    """Average precision favours AutoODGA, whatever its ROC-AUC."""
    others = dict.fromkeys(RANKING_MEASURES | FLAG_MEASURES | CONFUSION_MEASURES, 19_999.5)
    trials = [
        others | {"method": method, "seed": seed, "roc_auc": value, "average_precision": float(method == "AutoODGA")}
        for method, values in roc_aucs.items()
        for seed, value in enumerate(values)
    ]
    recalls = {method: np.array([0.0, 1.0]) for method in roc_aucs}
    return Comparison("a.csv", 100, 5, 5, pl.DataFrame(trials), np.array([1, 100]), recalls, ())


@pytest.mark.parametrize(
    ("lof", "said"),
    [
        ([0.5, 0.5], "AutoODGA ranks the outliers best. Its ROC-AUC is 0.700, against 0.500 for LOF."),
        ([0.7, 0.7], "AutoODGA and LOF rank the outliers best. Their ROC-AUC is 0.700."),
        (
            [0.6, 0.9],
            "LOF ranks the outliers best. Its ROC-AUC is 0.750, against 0.700 for AutoODGA, which did as well with "
            "some seed. By average precision, AutoODGA is best.",
        ),
    ],
)
def test_who_won(lof, said):
    comparison = compared(AutoODGA=[0.7, 0.7], LOF=lof)
    assert f"{comparison.winner} {comparison.margin}" == said


def test_the_page_stresses_the_winner_and_hides_no_column_on_a_phone(show):
    page = show(comparison_page(compared(AutoODGA=[0.6, 0.7], LOF=[0.9, 0.9])), viewport={"width": 340, "height": 640})
    expect(page.locator("h1")).to_have_text("LOF ranks the outliers best.")
    expect(page.locator(".curves > svg .winner")).to_have_text(["LOF"])
    assert page.locator("td").evaluate_all("cells => cells.every(cell => cell.getBoundingClientRect().right <= 340)")
    assert page.evaluate("document.documentElement.scrollWidth") == 340
