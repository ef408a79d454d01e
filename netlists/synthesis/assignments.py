"""The line that assigns a register. Yosys gives only the span of its whole ``always`` block."""

import re

_SPAN = re.compile(r"(.+):(\d+)\.\d+-(\d+)\.\d+")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_ASSIGNMENT = re.compile(
    r"(?:[;):]|\b(?:begin|else|end))\s*+(?:\w++\s++)?(?P<target>\w++)\s*+(?:\[[^;\]]*+\]\s*+)*+"
    r"<=(?=(?P<constant>\s*+(?:\d*+'\w++|\d++|\{[^{};]*+\{[\w']++\}\})\s*+;)?)"
)


class Assignments:
    def __init__(self, texts: dict[str, str]) -> None:
        self._texts = texts
        self._lines: dict[str, list[str]] = {}

    def in_span(self, span: str) -> dict[str, tuple[str, int]]:
        """By name, the file and line that give a register its first value that is no constant."""
        match = _SPAN.fullmatch(span)
        if not match or match[1] not in self._texts:
            return {}
        file, line = match[1], int(match[2])
        if file not in self._lines:
            code = _COMMENT.sub(lambda it: "\n" * it[0].count("\n"), self._texts[file])
            self._lines[file] = code.split("\n")
        block = "\n".join(self._lines[file][line - 1 : int(match[3])])
        found: dict[str, tuple[str, int]] = {}
        counted = 0
        for assignment in _ASSIGNMENT.finditer(block):
            line += block.count("\n", counted, assignment.start("target"))
            counted = assignment.start("target")
            if not assignment["constant"]:
                found.setdefault(assignment["target"], (file, line))
        return found
