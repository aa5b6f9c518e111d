import polars as pl
from playwright.sync_api import expect

import odga

MARKUP = "</script></title><img src=x><b>&amp;\"'<!--"


def listed(page):
    return page.locator("#rows tbody tr:visible button")


def test_the_page_opens_with_the_answer_and_fits_a_phone(show, findings):
    page = show(findings, viewport={"width": 340, "height": 700}, color_scheme="dark")
    expect(page.locator("h1")).to_have_text("4 of 300 rows (1.3%) are outliers.")
    expect(page.locator("header")).to_contain_text("row 77: price is 9999")
    expect(page.locator(".names").first).to_contain_text("销量")
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_sorting(show, findings):
    page = show(findings)
    expect(listed(page)).to_have_text(["Row 77", "Row 30", "Row 5", "Row 120"])
    header = page.locator("th:has([data-sort=row])")
    header.get_by_role("button").press("Enter")
    expect(listed(page)).to_have_text(["Row 5", "Row 30", "Row 77", "Row 120"])
    header.get_by_role("button").press("Enter")
    expect(listed(page)).to_have_text(["Row 120", "Row 77", "Row 30", "Row 5"])
    expect(header).to_have_attribute("aria-sort", "descending")
    page.click("[data-sort=reason]")
    expect(listed(page)).to_have_text(["Row 77", "Row 120", "Row 5", "Row 30"])
    expect(page.locator("[aria-sort]")).to_have_count(1)


def test_search_groups_and_runners_up_filter_the_table(show, findings):
    page = show(findings)
    page.fill("#search", "PRICE 9999")
    expect(listed(page)).to_have_text(["Row 77"])
    finding = page.locator(".finding", has_text="3 cells 销量")
    finding.locator("summary b").click()
    group = finding.locator("[data-cause]")
    group.click()
    expect(group).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_role("status")).to_contain_text("No listed row in the finding")
    page.fill("#search", "")
    expect(listed(page)).to_have_text(["Row 30", "Row 5", "Row 120"])
    expect(page.locator("#map .faded")).to_have_count(1)
    group.click()
    page.check("#runners-up")
    expect(listed(page)).to_have_count(20)
    page.click("#show-all")
    expect(listed(page)).to_have_count(24)
    expect(listed(page).nth(20)).to_be_focused()


def test_the_detail_view_works_by_keyboard(show, findings):
    page = show(findings)
    dialog, opener = page.get_by_role("dialog"), listed(page).nth(1)
    opener.press("Enter")
    expect(dialog).to_have_accessible_name("Row 30")
    expect(dialog.locator("tbody tr").first).to_contain_text("销量900")
    for key in ("Shift+Tab", "Enter"):
        page.keyboard.press(key)
    expect(dialog).to_have_accessible_name("Row 5")
    page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
    expect(opener).to_be_focused()


def test_points_on_the_map_lead_to_their_rows(show, findings):
    page = show(findings)
    page.locator("#findings summary").last.focus()
    for key in ("Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_have_accessible_name("Row 30")
    page.click("#close")
    page.locator("#map").get_by_role("button", name="Row 77").click()
    expect(page.get_by_role("dialog")).to_have_accessible_name("Row 77")


def test_markup_is_shown_as_text_everywhere(show, many_findings):
    page = show(many_findings(MARKUP))
    expect(page).to_have_title(f"Outliers in {MARKUP}")
    expect(page.locator("main")).to_contain_text("only 700 of the 30,000 flagged rows")
    page.click("header button")
    on_the_page = (".eyebrow", ".warning", ".title", ".reason q", ".names", "#lessons", "#map title")
    in_the_lists = (".finding summary .cell", ".finding td", ".finding .examples p")
    in_the_detail = ("#detail-reason", "#comparisons td", "#suggestions", "#plots figcaption", "#texts blockquote")
    for place in (*on_the_page, *in_the_lists, *in_the_detail):
        expect(page.locator(place).first).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


def test_words_and_markup_from_a_table_reach_the_detail_view(show):
    places = ("door", "depot, as before", "shop (No. 2)")  # so that the texts follow no pattern
    texts = [f"parcel {day} arrived {'very ' * (day % 4)}late at the {place}" for day in range(40) for place in places]
    table = pl.DataFrame({MARKUP: [*texts, "jackpot"]})
    model = odga.AutoODGA(roles={MARKUP: "text"}, random_state=0).fit(table)
    page = show(odga.report(model, table).findings)
    page.click("header button")
    cells = page.locator("#comparisons tr", has_text="jackpot").locator("th, td")
    expect(cells).to_contain_text([f'"jackpot" in {MARKUP}', "present", "absent"])
    expect(page.locator("#texts blockquote")).to_have_text("jackpot")


def test_with_nothing_to_flag_the_highest_scores_are_listed_without_a_threshold(show, sales):
    findings = odga.report(odga.AutoODGA(contamination=0, random_state=0).fit(sales), sales).findings
    page = show(findings)
    expect(page.locator("main")).to_contain_text("None of these rows is flagged")
    expect(listed(page)).to_have_count(20)
    expect(page.locator("main")).not_to_contain_text("flagged above", use_inner_text=True)


def test_the_table_shows_without_scripts(show, findings):
    page = show(findings, java_script_enabled=False)
    expect(listed(page)).to_have_count(24)
    expect(page.locator("#search")).to_be_hidden()


def test_two_reports_in_a_notebook_keep_to_their_frames(show, sales_report):
    page = show(f'<meta charset="utf-8"><h1>Notebook</h1>{sales_report._repr_html_() * 2}')
    first, second = (page.locator("iframe").nth(i).content_frame for i in range(2))
    expect(first.get_by_role("status")).to_contain_text("4 of 4")
    first.locator("#search").fill("销量 900")
    expect(listed(first)).to_have_count(1)
    expect(listed(second)).to_have_count(4)
    listed(first).first.press("Enter")
    expect(first.get_by_role("dialog")).to_have_accessible_name("Row 30")
    expect(page.locator("h1")).to_have_css("font-weight", "700")
