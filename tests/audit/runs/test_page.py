"""The report in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from support.runs import rewardspec

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])
        yield launched
        launched.close()


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a run's page, which must fetch nothing and log nothing."""
    context, events = browser.new_context(offline=True), []
    context.set_default_timeout(120_000)
    file = tmp_path / "page.html"

    def open_(run, *flags):
        done = rewardspec("report", run.folder, "-o", file, *flags)
        assert done.returncode == 0, done.stdout + done.stderr
        page = context.new_page()
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(str(error)))
        page.goto(file.as_uri())
        return page, done.stdout

    yield open_
    context.close()
    assert events == [file.as_uri()]


def rollout(page, task):
    found = page.locator(".rollout", has=page.locator(f"summary code:text-is('{task}')")).first
    assert not found.locator(".text").first.is_visible()
    found.locator("summary").first.click()
    return found


def test_the_proofs_filters_and_order(opened, weak):
    page, _ = opened(weak, "--timeout", "120")
    assert page.inner_text("#mean") == f"{sum(weak.rewards) / 24:.3f}"
    verdicts = page.locator(".claims .verdict").all_inner_texts()
    assert set(verdicts) == {"proved", "n/a"}
    assert page.inner_text("#proved").split() == [n := str(verdicts.count("proved")), "of", n]
    assert "Not proved: that text is read correctly" in page.inner_text("#invariants")
    assert page.locator(".roles tr", has_text="confirmed").first.inner_text().endswith("Gate")

    page.click("#losses a:text-is('wrong_label')")
    expected = sum(any(x.code == "wrong_label" for x in record.losses) for record in weak.records)
    assert 0 < page.locator(".rollout:visible").count() == expected < 24
    page.select_option("#tag", "")
    page.select_option("#order", "1")
    shown = page.locator(".rollout > summary b").all_inner_texts()
    assert shown == [f"{reward:.3f}" for reward in sorted(weak.rewards)]
    page.fill("#words", "DEV-007")
    assert page.inner_text("#count") == "2 shown"


def test_a_record_with_the_judges_rejection_and_hostile_text(opened, troubled, markup):
    page, terminal = opened(troubled, "--no-prove")
    assert (
        page.inner_text("#failed").startswith("2 ") and page.inner_text("#proved") == "not checked"
    )
    gated, trace = rollout(page, "dev-003"), troubled.traces[3]
    prompt, passages = trace["task"]["data"]["prompt"], trace["info"]["rewardspec"]["passages"]
    assert gated.locator("[data-source=prompt] .text").inner_text() == prompt
    for kind, credited in (("credited", True), ("rejected", False)):
        marked = gated.locator(f"mark.{kind}").all_inner_texts()
        expected = [x["text"] for x in passages if x["credited"] is credited]
        assert marked and sorted(marked) == sorted(expected)
    why = gated.locator(".why.rejected").evaluate("x => getComputedStyle(x, '::after').content")
    assert why == '"common_enterprise: The judge did not confirm it."'

    assert rollout(page, "dev-002").locator("[data-source=reply] .text").inner_text() == markup
    assert "<script>window.ran" in rollout(page, "dev-000").inner_text()
    assert "<script>window.ran" in terminal and "\x1b" not in terminal
    assert page.locator("script").count() == 1 and page.locator("img").count() == 0
    assert page.evaluate("window.ran") is None


def test_a_memo(opened, liability, markup):
    page, _ = opened(liability, "--no-prove")
    record = liability.records[0]
    memo = rollout(page, liability.traces[0]["task"]["data"]["id"]).locator("[data-source=memo]")
    assert markup in memo.locator(".text").inner_text() == record.texts["memo"]
    reasons = memo.locator(".why").evaluate_all("all => all.map(x => x.dataset.why)")
    passages = [x for x in record.passages if x.source == "memo"]
    assert sorted(reasons) == sorted(f"{x.item}: {x.reason or 'credited'}" for x in passages)
    assert memo.locator("mark.credited").count() and memo.locator("mark.rejected").count()
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
