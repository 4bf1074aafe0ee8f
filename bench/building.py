"""The rebuild after an edit to one rule, against compiling a small program that uses <regex>."""

import os
from functools import partial
from pathlib import Path

from pairs import alternate, show, wall_time

RULES = Path(__file__).resolve().parents[1] / "src/rules"
PEER = '#include <regex>\nint main(int, char** words) { return std::regex_match(words[0], std::regex("a+b")); }\n'


def measure(cuwhy: str, scratch: Path) -> list[bool]:
    build = Path(cuwhy).parents[1]
    if not (build / "build.ninja").exists():
        return [show("rebuild", "skipped, since this cuwhy is not in its build folder")]
    rule = max(RULES.glob("[!e]*/*.cpp"), key=lambda path: path.stat().st_size)
    (scratch / "peer.cpp").write_text(PEER)
    peer = [os.environ.get("CXX", "c++"), "-std=c++20", "-O2", str(scratch / "peer.cpp"), "-o", str(scratch / "peer")]

    def rebuild() -> float:
        rule.touch()
        return wall_time(["cmake", "--build", str(build), "--target", "cuwhy"])

    rebuild()
    result = alternate(partial(wall_time, peer), rebuild, 5)
    return [show(f"rebuild after an edit to {rule.name}", result, "3x", result.ratio() <= 3)]
