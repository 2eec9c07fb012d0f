"""The page in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import riemhbp as rh
from tests.trees import random_links

ODD = "</script><b>x"
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")


def on_screen(tab, name):
    return tab.evaluate(
        "name => { const i = data.names.indexOf(name); return [400 + x[i] * radius, 300 - y[i] * radius] }", name
    )


def test_search_hover_drag_and_click(tmp_path):
    tree = rh.Hierarchy([*random_links(60), (ODD, "n1"), ("=1+1", ODD), ("/*script*/", ODD)], labels={"n2": "$a_b$"})
    rh.plot.page(rh.embed(tree, dim=2), tmp_path / "page.html")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        tab, errors, requests = browser.new_page(viewport={"width": 800, "height": 600}), [], []
        tab.on("pageerror", lambda error: errors.append(error))
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto((tmp_path / "page.html").as_uri())

        tab.fill("#search", "</SCRIPT")
        expect(tab.locator("#matches button")).to_have_text([ODD])
        tab.press("#search", "Enter")
        tab.wait_for_function("() => !pending")
        assert on_screen(tab, ODD) == pytest.approx([400, 300])

        tab.mouse.move(400, 300)
        expect(tab.locator("#tip")).to_have_text(ODD)
        before = tab.locator("canvas").screenshot()
        tab.mouse.down()
        tab.mouse.move(500, 380, steps=5)
        tab.mouse.up()
        assert on_screen(tab, ODD) == pytest.approx([500, 380])
        assert tab.locator("canvas").screenshot() != before

        tab.mouse.click(500, 380)
        assert on_screen(tab, ODD) == pytest.approx([400, 300])
        tab.fill("#search", "$a")
        expect(tab.locator("#matches button")).to_have_text(["$a_b$ (n2)"])
        tab.fill("#search", "no such node")
        expect(tab.locator("#matches")).to_have_text("No match")
        assert (errors, len(requests), tab.locator("b").count()) == ([], 1, 0)
