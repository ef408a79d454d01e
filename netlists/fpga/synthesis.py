"""Yosys's Xilinx flow."""

from ..cells import Library
from .devices import DEVICES


def synthesis_commands(library: Library, top: str, keep: bool) -> list[str]:
    """Commands that map an elaborated design to primitives. With ``keep``, modules stay apart."""
    flags = f"-family {DEVICES[library.name].family} -nobram -nodsp -noiopad -noclkbuf"
    return [
        # In place of the flow's first step, which spends seconds on the hard blocks that we refuse.
        "read_verilog -lib -specify -nooverwrite +/xilinx/cells_sim.v",
        f"hierarchy -top {top}",
        "proc",
        "opt_expr -mux_undef",
        # Yosys would give a register with no initial value whichever suits it.
        "setundef -zero -init t:$mem* %n",
        f"synth_xilinx {flags}{'' if keep else ' -flatten'} -run prepare:check",
        "blackbox =A:whitebox",
    ]
