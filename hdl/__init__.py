"""The built-in cores: per family, its Verilog, design files and a Python reference model."""

from pathlib import Path


def design_files() -> dict[str, Path]:
    """Map each built-in design's name, the stem of its design file, to that file."""
    paths = sorted(Path(__file__).resolve().parent.rglob("*.toml"), key=lambda path: path.stem)
    return {path.stem: path for path in paths}
