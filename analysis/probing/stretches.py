"""The first steps of a run, in stretches behind whose probes there is little enough logic."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .probes import ProbedCircuit
from .sets import Flags, Ints, Sets
from .unrolling import Variables

_VARIABLES_OF_THE_FIRST = 2048
_MEMBERS_PER_VARIABLE = 64


class Stretch(NamedTuple):
    """The probes at ``sites``, oldest first, and what tells of the secrets in each one's view."""

    sites: Ints
    seen: Sets


def stretches(circuit: ProbedCircuit, chosen: Flags) -> Iterator[Stretch]:
    """Of the sites that are ``chosen``, by step and probe.

    Each stretch may rest on twice as many variables as the one before, up to the budget. Probes
    that rest on a bit of unknown distribution are left out.
    """
    variables, most = circuit.variables, circuit.settings.budget.excerpt
    behind, unknown = np.zeros(len(variables), np.bool_), ~variables.plain
    limit, members, parts = min(_VARIABLES_OF_THE_FIRST, most), 0, list[Stretch]()
    for step in np.flatnonzero(chosen.any(axis=1)).tolist():
        sites = step * len(circuit.probes) + np.flatnonzero(chosen[step])
        seen = circuit.observe(sites, transitions=circuit.settings.transitions)
        seen = circuit.dependencies.shrink(seen, 0)
        ancestors = variables.ancestors(seen.items, behind)
        behind[ancestors], members = True, members + len(seen.items)
        # Cycles in which nothing happens add no variables, but their probes take memory too.
        size = max(int(np.count_nonzero(behind)), members // _MEMBERS_PER_VARIABLE)
        if size > most:
            break
        if size > limit and parts:
            yield _joined(parts)
            parts = []
        while size > limit:
            limit *= 2
        _inherit(variables, ancestors, unknown)
        usable = np.flatnonzero((seen.totals(unknown[seen.items]) == 0) & (seen.sizes > 0))
        parts += [Stretch(sites[usable], seen.take(usable))] if len(usable) else []
    if parts:
        yield _joined(parts)


def _joined(parts: list[Stretch]) -> Stretch:
    sites, seen = zip(*parts, strict=True)
    return Stretch(np.concatenate(sites), Sets.chain(seen))


def _inherit(variables: Variables, among: Ints, flags: Flags) -> None:
    """Flag those of the variables that are computed from a flagged one."""
    parents = variables.parents.take(among)
    while len(more := among[(parents.totals(flags[parents.items >> 1]) > 0) & ~flags[among]]):
        flags[more] = True
