"""Collects each design of a stallproof.toml as a test, which runs `stallproof check` on it."""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from stallproof import executable


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "stallproof: a design of a stallproof.toml")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    # When pytest is a design's command, `stallproof gate` has already checked the design.
    if file_path.name != "stallproof.toml" or os.environ.get("STALLPROOF_DESIGN"):
        return None
    return ConfigFile.from_parent(parent, path=file_path)


@pytest.hookimpl(tryfirst=True)
def pytest_report_teststatus(report: pytest.TestReport) -> tuple[str, str, str] | None:
    """Under `-v`, tells a proof from a pass that has gaps."""
    if report.when == "call" and report.passed and ("verdict", "proved") in report.user_properties:
        return "passed", ".", "PROVED"
    return None


def check(config: Path, *flags: str) -> tuple[int, list[dict[str, Any]], str]:
    """The exit code, the JSON lines and the errors of `stallproof check`."""
    command = [executable(), "-C", str(config.parent), "check", "--json", *flags]
    done = subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", check=False
    )
    return (
        done.returncode,
        [json.loads(line) for line in done.stdout.split("\n") if line],
        done.stderr,
    )


class ConfigFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        code, lines, errors = check(self.path, "--list")
        if code != 0:
            raise self.CollectError(errors)
        for line in lines:
            item = Design.from_parent(self, name=line["design"])
            item.add_marker("stallproof")
            yield item


class Design(pytest.Item):
    def runtest(self) -> None:
        code, lines, errors = check(self.path, f"--design={self.name}")
        report = lines[0] if lines else {}
        if report.get("skipped"):
            pytest.skip(report["skipped"])
        notes = [("gap", note["message"]) for note in report.get("gaps", [])]
        notes += [("given", note["message"]) for note in report.get("given", [])]
        self.user_properties += [("verdict", report.get("verdict")), *notes]
        text = "".join(f"{label:<9} {message}\n" for label, message in notes)
        self.add_report_section("call", "stallproof", text)
        if failure := report.get("failure"):
            files = [f"{key:<9} {failure[key]}" for key in ("waveform", "replay") if failure[key]]
            broken = f"{failure['rule']}: {failure['message']}"
            pytest.fail("\n".join([broken, *files]), pytrace=False)
        if code != 0:
            is_unproved = report.get("verdict") == "passed"
            pytest.fail("not proved, and a proof is required" if is_unproved else errors, False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
