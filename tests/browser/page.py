"""Uses the page of `night::suite` as a person would."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

url = Path(sys.argv[1]).resolve().as_uri()
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()
    trouble = []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("dialog", lambda dialog: (trouble.append("a dialog"), dialog.dismiss()))
    page.on("request", lambda request: request.url == url or trouble.append(request.url))
    page.goto(url)

    expect(page.locator("h1")).to_contain_text("7 of 14 runs are red")
    expect(page.locator("#summary tr", has=page.locator(".tag"))).to_contain_text(["overwriting"])
    expect(page.locator("#since")).to_contain_text("1 new failure, 3 as before")

    names = page.locator("#designs tbody tr:visible td:first-child")
    expect(names.first).to_contain_text("<script>alert(1)</script>")
    page.get_by_label("Red only").check()
    expect(names).to_have_count(4)
    page.get_by_label("Red only").uncheck()
    page.get_by_label("Filter").fill("depth")
    page.get_by_role("button", name="Capacity").press("Enter")
    expect(names).to_have_text(["ring[DEPTH=4]", "ring[DEPTH=5]", "ring[DEPTH=16]"])

    page.get_by_label("Filter").fill("overwriting")
    names.get_by_role("link").press("Enter")
    failure = page.locator("details[open]")
    expect(failure.locator(".failing-edge")).to_have_text("2")
    expect(failure.locator("g.expected text").last).to_have_text("0x00")
    expect(failure.locator("g:has(+ g.expected) text").last).to_have_text("0x09")

    expect(failure.locator(".map i")).to_have_count(1024)
    expect(failure.locator(".map .failed")).to_have_count(896)
    failure.locator(".map").press("ArrowDown")
    expect(failure.locator("output")).to_contain_text("Pattern 32 failed")
    failure.locator(".map i").nth(14).hover()
    expect(failure.locator("output")).to_contain_text("Pattern 14 passed")
    expect(failure.locator("output")).to_contain_text("0 1 1 1 0 0 0 0 0 0")

    failure.get_by_role("button", name="Copy").first.click()
    expect(failure.get_by_role("button", name="Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == "stallproof replay night/runs/overwriting/1/overwriting.case.json", copied
    waveform = failure.get_by_role("link", name="waveform").get_attribute("href")
    assert (Path(sys.argv[1]).parent / waveform).is_file()
    assert not trouble, trouble
