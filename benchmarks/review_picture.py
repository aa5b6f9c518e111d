"""The manual's picture of the review page. Needs Chromium on the PATH.

python benchmarks/review_picture.py
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "review.png"
ODGA = [sys.executable, "-m", "odga"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        subprocess.run([*ODGA, "demo", "orders"], cwd=folder, check=True, capture_output=True)
        command = [*ODGA, "review", "orders.csv", "--no-browser", "--save", "orders.odga"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout is not None
            try:
                chromium = shutil.which("chromium")
                browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
                page = browser.new_page(viewport={"width": 1150, "height": 800})
                page.goto(server.stdout.readline())
                for count in range(2):
                    expect(page.locator("#progress")).to_contain_text(f"{count} verdict", timeout=30_000)
                    page.keyboard.press("o")
                expect(page.locator("#progress")).to_contain_text("2 verdicts", timeout=30_000)
                page.screenshot(path=PICTURE, full_page=True)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
