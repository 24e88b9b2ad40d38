"""Takes the pictures in docs/pictures/, from the demo and from the first tutorial's steps."""

import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.support.services import program
from tests.support.site import CHECKOUT, Site

PICTURES = CHECKOUT / "docs/pictures"


def keep(page, name, height):
    page.set_viewport_size({"width": 1100, "height": height})
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture.quantize(64, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        PICTURES / f"{name}.png", optimize=True
    )


def demo(site, page):
    site.arena("migrate")
    site.arena("load_demo")
    with site.serving_pages():
        page.goto(f"{site.url}/leaderboard/")
        keep(page, "leaderboard", 1140)


def study(site, page):
    def press(name, role="button"):
        page.get_by_role(role, name=name).first.click()

    with site.serving():
        site.python(
            "from django.contrib.auth.models import User; User.objects.create_superuser('admin', '', 'x')"
        )
        page.goto(f"{site.url}/admin/")
        page.fill("[name=login]", "admin")
        page.fill("[name=password]", "x")
        press("Sign in")
        press("New study", "link")
        page.set_input_files("#files", CHECKOUT / "docs/tutorials/answers.csv")
        press("Read the files")
        page.wait_for_selector(".shown")
        keep(page, "study", 900)
        press("Store them, and see the plan")
        page.check("[name=sure]")
        press("Open the round")
        link = page.inner_text(".next-step code")
        page.context.clear_cookies()
        page.goto(link)
        page.check("[name=consent]")
        page.locator("main [type=submit]").first.click()
        page.wait_for_timeout(2000)  # the buttons wake after a pause
        keep(page, "vote", 590)


if __name__ == "__main__":
    PICTURES.mkdir(exist_ok=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium-headless-shell", "chromium"))
        for visit in (demo, study):
            with tempfile.TemporaryDirectory() as folder:
                visit(Site(Path(folder)), browser.new_page())
