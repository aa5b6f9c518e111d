"""The manual's picture of the review page. Needs Chromium on the PATH.

python benchmarks/review_picture.py
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "review.png"
ODGA = [sys.executable, "-m", "odga"]
PATIENCE = 300_000  # milliseconds


@contextmanager
def review_page(file: Path) -> Iterator[Page]:
    command = [*ODGA, "review", file.name, "--no-browser"]
    with sync_playwright() as playwright, subprocess.Popen(command, cwd=file.parent, stdout=subprocess.PIPE) as server:
        assert server.stdout is not None
        try:
            chromium = shutil.which("chromium")
            browser = playwright.chromium.launch(
                executable_path=chromium, args=["--disable-background-networking", "--disable-gpu"]
            )
            page = browser.new_page(viewport={"width": 1200, "height": 620}, device_scale_factor=1.3)
            page.set_default_timeout(PATIENCE)
            page.goto(server.stdout.readline().decode())
            expect(page.locator("body")).to_have_attribute("aria-busy", "false", timeout=PATIENCE)
            yield page
        finally:
            server.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*ODGA, "demo", "orders"], cwd=folder, check=True, capture_output=True)
        with review_page(Path(folder, "orders.csv")) as page:
            page.keyboard.press("a")
            expect(page.locator("#status")).to_contain_text("Saved", timeout=PATIENCE)
            page.locator("#list button", has_text="formula").click()
            expect(page.locator("#finding-title")).to_contain_text("total", timeout=PATIENCE)
            page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
