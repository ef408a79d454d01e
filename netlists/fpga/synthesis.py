"""Yosys's Xilinx flow."""

from ..cells import Library
from .devices import DEVICES


def synthesis_commands(library: Library, top: str, keep: bool) -> list[str]:
    """Commands that map an elaborated design to primitives. With ``keep``, modules stay apart."""
    flags = f"-family {DEVICES[library.name].family} -nobram -nodsp -noiopad -noclkbuf"
    return [f"synth_xilinx {flags}" + ("" if keep else " -flatten")]
