"""The manual's picture of the report. Needs Chromium on the PATH.

python benchmarks/report_picture.py
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "report.png"
WIDTH, SHOWN_ROWS = 1150, 5


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        for arguments in (["demo", "orders"], ["detect", "orders.csv", "--report", "orders.html"]):
            subprocess.run([sys.executable, "-m", "odga", *arguments], cwd=folder, check=True, capture_output=True)
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": WIDTH, "height": 800}, device_scale_factor=1.3)
        page.goto(Path(folder, "orders.html").as_uri())
        last = page.locator("#rows tbody tr").nth(SHOWN_ROWS - 1).bounding_box()
        shown = {"x": 0, "y": 0, "width": WIDTH, "height": last["y"] + last["height"]}
        page.screenshot(path=PICTURE, full_page=True, clip=shown)


if __name__ == "__main__":
    main()
