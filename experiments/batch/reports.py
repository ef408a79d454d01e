"""The files of a result folder that speak of the whole batch."""

import base64
import contextlib
import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..files import write_atomically
from ..outcome import Plot
from ..runner import SCHEMA, to_json
from . import formats, overview, t_plots
from .folder import GENERATOR, VERSION, Result
from .keys import is_number
from .plots import make_plot
from .provenance import tool_versions
from .schema import Experiment
from .tables import empty_keys, make_table

_HERE = Path(__file__).parent
_STATUSES = {
    "ok": "as expected",
    "unexpected": "unexpected",
    "failed": "failed",
    "not-run": "not run",
}
_TABLE_FORMATS = {"md": formats.markdown, "tex": formats.latex, "csv": formats.sheet_csv}


class Report:
    """Of ``results``, some may not have run."""

    def __init__(self, experiment: Experiment, title: str, results: Sequence[Result]) -> None:
        self.experiment, self.title, self.results = experiment, title, results
        self._rows = [result.row() for result in results]
        self.sheets = [make_table(spec, self._rows) for spec in experiment.tables]
        self.runs = overview.runs_table(results)
        self.problems = overview.problems(results)
        self.counts = Counter(result.status for result in results)
        complete = self.counts["ok"] + self.counts["unexpected"] == len(results)
        self.warnings = [
            f"{view.name}: no row has a value for the key {key}"
            for view in (*experiment.tables, *experiment.plots) * complete
            for key in empty_keys(view, self._rows)
        ]

    @property
    def headline(self) -> str:
        parts = (f"{self.counts[it]:,} {word}" for it, word in _STATUSES.items() if self.counts[it])
        return f"{len(self.results):,} run{'s' * (len(self.results) != 1)}: {', '.join(parts)}."

    def to_json(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "counts": {status: self.counts[status] for status in _STATUSES},
            "tables": {sheet.name: sheet.to_json() for sheet in self.sheets},
            "warnings": self.warnings,
            "runs": [result.to_json() for result in self.results],
        }

    def write(self, folder: Path, *, figures: bool) -> None:
        """Without ``figures`` it is quick enough to be done while the batch runs."""
        files: dict[str, str | bytes] = {}
        for sheet in (self.runs, *self.sheets):
            files |= {
                f"tables/{sheet.name}.{it}": make(sheet) for it, make in _TABLE_FORMATS.items()
            }
        panels = list(filter(None, map(t_plots.panel_of, self.results))) if figures else []
        plots = self._plots() if figures else {}
        drawn = {name: plot for name, (plot, _) in plots.items()}
        for name, plot in (
            ({"t-plots": t_plots.grid_plot(panels)} if panels else {}) | drawn
        ).items():
            from ..report.page import draw

            files |= {f"figures/{name}.{it}": draw(plot, it) for it in ("svg", "pdf")}
        images = [
            (name, plot.title, note, base64.b64encode(files[f"figures/{name}.svg"]).decode())  # type: ignore[arg-type]
            for name, (plot, note) in plots.items()
        ]
        for stale in _listed(folder) - files.keys():
            (folder / stale).unlink(missing_ok=True)
        head = {"schema": SCHEMA, "generator": GENERATOR, "version": VERSION, "files": list(files)}
        files = {"results.json": to_json(head | self.to_json())} | files
        files["results.csv"] = overview.results_csv(self.results)
        files["junit.xml"] = formats.junit(self.title, self.results)
        files["index.html"] = self._page(images, panels)
        for name, content in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            write_atomically(folder / name, content)

    def _plots(self) -> dict[str, tuple[Plot, str]]:
        asked = [(spec, self._rows) for spec in self.experiment.plots]
        taken, powers = {spec.name for spec, _ in asked}, overview.power_rows(self.results)
        asked += [(spec, powers) for spec in overview.usual_plots() if spec.name not in taken]
        made = ((spec, make_plot(spec, rows)) for spec, rows in asked)
        return {spec.name: (plot, spec.note) for spec, plot in made if plot}

    def _page(self, images: list[tuple[str, str, str, str]], panels: list[t_plots.Panel]) -> str:
        environment = Environment(
            loader=FileSystemLoader([_HERE, _HERE.parent / "report"]),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        return environment.get_template("index.html").render(
            report=self,
            images=images,
            panels=panels,
            is_number=is_number,
            version=tool_versions()["togglescope"],
        )


def _listed(folder: Path) -> set[str]:
    """The tables and figures that the report before this one wrote."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        names = json.loads((folder / "results.json").read_bytes())["files"]
        return {name for name in names if re.fullmatch(r"(tables|figures)/\w[\w.+-]{0,70}", name)}
    return set()
