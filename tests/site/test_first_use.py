"""A new user on a phone, who reads no label and only presses the button that stands out."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.inputs.warcs import SITE, Fetch
from dedupsite.dedup.corpus.document_list import COLUMNS
from tests.support.commands import dedupsite, sign_in
from tests.support.crawls import fetch, site, warc

NOT_CONTENT = [
    fetch("/history", '<meta name="robots" content="noindex"><p>Changed on Monday.</p>'),
    Fetch(f"{SITE}/style.css", "p { margin: 0 }", headers={"Content-Type": "text/css"}),
]
# The buttons of the whole page whose fill is far lighter or darker than what is behind it.
PROMINENT = """() => {
  const fill = (element) => getComputedStyle(element).backgroundColor.match(/[\\d.]+/g).map(Number);
  const lightness = (element) => {
    const [red, green, blue, opacity] = fill(element);
    if (opacity === 0) return lightness(element.parentElement);
    return (0.3 * red + 0.6 * green + 0.1 * blue) / 255;
  };
  return [...document.querySelectorAll("button, .button, [type=submit]")]
    .filter((button) => button.checkVisibility())
    .filter((button) => Math.abs(lightness(button) - lightness(button.parentElement)) > 0.2)
    .map((button) => ({ label: button.innerText, ...button.getBoundingClientRect().toJSON() }));
}"""


def press_the_prominent_button(page):
    """There must be just one, and it must be in view without scrolling."""
    page.wait_for_load_state()
    (button,) = page.evaluate(PROMINENT)
    assert 0 <= button["top"] < button["bottom"] <= page.viewport_size["height"], button
    assert 0 <= button["left"] < button["right"] <= page.viewport_size["width"], button
    page.mouse.click(button["x"] + button["width"] / 2, button["y"] + button["height"] / 2)


def printed(*words):
    done = dedupsite(*words)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "theme", "fetches"),
    [("en", "light", 60), ("zh-hans", "dark", 520)],  # The larger one's documents take a job.
)
def test_from_a_warc_to_the_clean_list_the_content_pages_and_the_documents(
    page, processes, tmp_path, settings, language, theme, fetches
):
    def downloaded():
        with page.expect_download() as download:
            press_the_prominent_button(page)
        return Path(download.value.path()).read_text().splitlines()

    (file := tmp_path / "crawl.warc").write_bytes(warc([*NOT_CONTENT, *site(fetches)]))
    _, address = processes.serve()
    page.set_viewport_size({"width": 375, "height": 667})
    page.emulate_media(color_scheme=theme, reduced_motion="reduce")
    sign_in(page, address)
    cookie = {"name": settings.LANGUAGE_COOKIE_NAME, "value": language, "url": address}
    page.context.add_cookies([cookie])
    page.goto(address)
    expect(page.locator("html")).to_have_attribute("lang", language)

    with page.expect_file_chooser() as chooser:
        press_the_prominent_button(page)
    chooser.value.set_files(file)
    page.locator("#progress:not([data-live])").wait_for()
    expect(page.locator(".results .button")).to_have_count(3)
    for result in page.locator(".results .button").all():
        expect(result).to_be_in_viewport(ratio=1)

    clean, content, documents = downloaded(), downloaded(), downloaded()
    assert [downloaded(), downloaded()] == [clean, content]  # It starts again from the first.
    assert clean == printed("clean", file)
    assert content == printed("clean", file, "--for=content") == clean[len(NOT_CONTENT) :]
    rows = [{name: row[name] for name in COLUMNS} for row in map(json.loads, documents)]
    assert rows == [*map(json.loads, printed("documents", file))]
    assert [row["url"] for row in rows] == content

    own = {"DEDUPSITE_HOME": str(processes.home), "DATABASE_URL": ""}
    assert dedupsite("export", "default", **own).stdout.splitlines() == clean
    page.goto(address)  # The collection's row must not rival the next upload's button.
    with page.expect_file_chooser():
        press_the_prominent_button(page)
