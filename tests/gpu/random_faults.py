#!/usr/bin/env python3
"""Plants a fault at a random launch, seed after seed, and counts how often cuwhy names the right kernel."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

FAULTS = ["", "wild", "null", "misaligned", "assertion", "endless"]


def judge(cuwhy: Path, folder: Path, seed: int) -> tuple[str, str, str]:
    """Gives the kind of fault, one or several streams, and the verdict."""
    report = folder / f"{seed}.json"
    command = [str(cuwhy), "--report", str(report), "--timeout", "8", str(folder / "random_fault"), str(seed)]
    done = subprocess.run(command, capture_output=True, text=True)
    guilty, fault, streams = done.stdout.split()[:3]
    finding = json.loads(report.read_text())["findings"][0]
    rows = " ".join(row["text"] for row in finding["evidence"] if row["label"] == "")
    if named := re.findall(r"work<(\d+)>", finding["headline"]):
        verdict = "named" if named == [guilty] else "WRONG"
    elif f"work<{guilty}>" in rows:
        verdict = "listed"
    else:
        verdict = "not among the first" if "earlier one" in rows else "MISSED"
    if verdict.isupper():
        print(f"seed {seed}: {verdict}, it was work<{guilty}>\n{done.stderr[-1500:]}")
    return FAULTS[int(fault)], "one stream" if streams == "1" else "several streams", verdict


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuwhy", type=Path)
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--first", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="keep the reports in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        source = Path(__file__).parent / "programs/random_fault.cu"
        subprocess.run(["nvcc", "-g", "-lineinfo", "-arch=native", source, "-o", folder / "random_fault"], check=True)
        with ThreadPoolExecutor(4) as pool:
            seeds = range(options.first, options.first + options.seeds)
            tally = Counter(pool.map(partial(judge, options.cuwhy.resolve(), folder), seeds))
    for row, count in sorted(tally.items()):
        print(f"{', '.join(row)}: {count}")
    return int(any(verdict.isupper() for _, _, verdict in tally))


if __name__ == "__main__":
    sys.exit(main())
