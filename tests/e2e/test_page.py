"""The HTML report, in a real browser."""

import html
import json
import re
import shutil
import subprocess
import unittest

import test_memory

BROWSER = shutil.which("chromium-headless-shell")
MARKUP = "<img src=x onerror=alert(1)>\"'&amp;"


@unittest.skipUnless(BROWSER, "chromium-headless-shell is not installed")
class Page(test_memory.MemoryTest):
    def browse(self, name="page.html"):
        """Gives the page as it stands after its scripts have run, without them."""
        requests = self.folder / "requests.json"
        options = ["--no-sandbox", "--enable-logging=stderr", f"--log-net-log={requests}", "--dump-dom"]
        done = subprocess.run(
            [BROWSER, *options, f"--user-data-dir={self.folder}/profile", (self.folder / name).as_uri()],
            capture_output=True,
            text=True,
            timeout=120,
        )
        self.assertNotIn("CONSOLE", done.stderr)
        events = json.loads(requests.read_text())["events"]
        self.assertEqual([event["params"]["url"] for event in events if "url" in event.get("params", {})], [])
        return re.sub("<script>.*?</script>", "", done.stdout, flags=re.S)

    def assert_shown_as_text(self, page):
        outside_attributes = re.sub('="[^"]*"', "", page)
        self.assertNotIn("<img", outside_attributes)
        self.assertIn(MARKUP, html.unescape(re.sub("<[^>]*>", "", outside_attributes)))

    def test_a_leak_has_its_finding_first_and_then_its_pictures(self):
        self.job("while True: block(100 * MIB), launch()\n", f"{MARKUP}.py")
        self.assertEqual(self.shell("cuwhy --report page.html python3 *.py").status, 1)
        page = self.browse()
        self.assertEqual(
            re.findall('<(article)|<section id="(\\w+)', page),
            [("article", ""), ("", "memory"), ("", "peak"), ("", "start")],
        )
        self.assertEqual(len(re.findall("<canvas[^>]* width=", page)), 2, "both charts were drawn")
        self.assert_shown_as_text(page)

    def test_a_saved_fault_marks_the_guilty_launch(self):
        self.env |= {"FAKE_CUDA": "major=9,minor=0", "NAME": MARKUP}
        self.expect('why actor start stream "launch=$NAME" launch=faulty launch=c sync', 1, "kernel-fault")
        self.report.rename(self.folder / "saved.json")
        self.shell("cuwhy explain --html saved.json >page.html")
        page = self.browse()
        self.assertEqual(re.findall('<li class="(\\w+)"', page), ["finished", "guilty", "queued"])
        self.assertNotIn("<img", page)

    def test_a_log_that_tries_to_end_a_script(self):
        self.shell("cuwhy explain --html >page.html", input=f"</script>{MARKUP} CUDA error: out of memory\n")
        self.assert_shown_as_text(self.browse())

    def test_this_test_would_notice_an_error(self):
        (self.folder / "broken.html").write_text("<script>missing()</script>")
        with self.assertRaisesRegex(AssertionError, "CONSOLE"):
            self.browse("broken.html")
