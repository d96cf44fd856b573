"""Opens a batch's page in Chromium. page.test makes the files."""

import json
import shutil
import subprocess
from pathlib import Path

from playwright.sync_api import sync_playwright

# A histogram takes a GPU, so one is put into the saved result, from which the batch resumes.
saved = Path("out/results/<img src=x>.json")
result = json.loads(saved.read_text())
histogram = [{"ulps": "1", "count": 30}, {"ulps": "2-3", "count": 10}]
difference = {"outputs": 100, "outputs_differing": 40, "histogram": histogram}
result["report"]["kernels"][0]["kept"]["gpu"] = {"result": "differs", "difference": difference}
saved.write_text(json.dumps(result))
words = ["fpin", "batch", "<img src=x>", "--out", "out", "--gpu", "off", "--arch", "sm_90"]
assert subprocess.run(words, check=False).returncode == 1

alone = Path(shutil.copy("out/report.html", "alone.html")).absolute()
with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.goto(alone.as_uri())
    assert requests == [alone.as_uri()] and not messages, (requests, messages)
    assert page.title() == "fpin report"
    assert page.locator("script, img, i").count() == 0
    assert "1 of 2 kernels (50%)" in page.inner_text("#total")
    assert page.inner_text("section h2") == "<img src=x>"
    assert result["report"]["sites"][1]["advice"] in page.text_content("section")

    diff = page.locator("pre")
    assert not diff.is_visible()
    page.get_by_text("<img src=x>.patch").click()
    assert diff.inner_text() == Path("out/<img src=x>.patch").read_text()
    assert "fmaf" in page.inner_text("ins")

    bars = page.locator(".histogram meter").all()
    assert [bar.evaluate("bar => bar.value / bar.max") for bar in bars] == [0.75, 0.25]
    assert all(bar.is_visible() for bar in bars)
