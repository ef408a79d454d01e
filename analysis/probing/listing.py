"""Go on after the first leak, and list every placement of probes that leaks."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from .combinations import Combinations
from .examination import check_probes
from .faint import check_faint_leaks
from .findings import CERTAIN, Examination, Method
from .placements import Placements, listed
from .probes import ProbedCircuit
from .procedure import induction_of, prove_singles
from .sets import Flags, Ints
from .single_wires import check_single_wires


class Entry(NamedTuple):
    """``score`` is 0 for a sampled placement that was flagged along with another."""

    sites: tuple[int, ...]
    method: Method
    score: float
    bits_seen: int


@dataclass
class Listing:
    """The ``entries`` are ranked. ``undecided`` counts the placements that may leak as well."""

    entries: list[Entry] = field(default_factory=list)
    undecided: int = 0


@dataclass
class _Recorder(Examination):
    """Keeps what an examination only counts."""

    batches: list[tuple[Ints, Ints, Flags]] = field(default_factory=list)

    def record(self, sites: Ints, methods: Ints, leaking: Flags) -> None:
        self.batches.append((sites, methods, leaking))


def list_leaks(circuit: ProbedCircuit, order: int, distance: int | None) -> Listing:
    """No placement of fewer than ``order`` probes may leak."""
    listing, transitions = Listing(), circuit.settings.transitions
    singles = Examination.of(1, 0, circuit.standing)
    for chunk in _placements(circuit, order, distance, listing):
        left = _examine(circuit, chunk, listing, singles)
        # Sampling is cut short beside a certain leak, so the rest gets a turn of its own.
        again = listed(circuit, left, transitions=transitions) if len(left) else ()
        for rest in again:
            rest = replace(rest, share=rest.share * chunk.share)
            listing.undecided += len(_examine(circuit, rest, listing, singles))
    if order == 1 and not listing.entries:
        listing.entries = _of_the_last_searches(circuit, singles)
    listing.entries.sort(
        key=lambda it: (-it.score, max(it.sites) // len(circuit.probes), it.bits_seen, it.sites)
    )
    return listing


def _placements(
    circuit: ProbedCircuit, order: int, distance: int | None, listing: Listing
) -> Iterator[Placements]:
    standing, settings = circuit.standing, circuit.settings
    if order > 1:
        allowance = settings.budget.combinations
        every = Combinations(circuit, order, distance, allowance, transitions=settings.transitions)
        counts = Examination.of(order, every.total, standing)
        yield from every.chunks(counts)
        listing.undecided += every.total - counts.tested - every.tests
        return
    proved = prove_singles(circuit, induction_of(circuit))
    sites = np.flatnonzero(standing & ~proved)[:, None]
    yield from listed(circuit, sites, transitions=settings.transitions)


def _of_the_last_searches(circuit: ProbedCircuit, singles: Examination) -> list[Entry]:
    """They can find a leak but decide no probe, and end with the first cycles that have one."""
    check_single_wires(circuit, singles)
    check_faint_leaks(circuit, singles)
    sites, scores = np.flatnonzero(singles.leaking), {it.sites: it.score for it in singles.leaks}
    if not len(sites):
        return []
    widths = circuit.observe(sites, transitions=circuit.settings.transitions).sizes
    return [
        Entry((site,), Method.SAMPLED, scores.get((site,), 0.0), width)
        for site, width in zip(sites.tolist(), widths.tolist(), strict=True)
    ]


def _examine(
    circuit: ProbedCircuit, chunk: Placements, listing: Listing, singles: Examination
) -> Ints:
    """Adds the placements that leak, and returns those that were not decided.

    Each site's latest method is kept in ``singles``.
    """
    order, nothing = chunk.sites.shape[1], np.zeros((0, 0), np.bool_)
    found = _Recorder(order, len(chunk.sites), nothing.astype(np.int8), nothing, nothing)
    budget = circuit.settings.budget.scaled(chunk.share)
    check_probes(circuit, [replace(chunk, share=1.0)], found, budget)
    sites, methods, leaking = map(np.concatenate, zip(*found.batches, strict=True))
    singles.by_site.flat[sites[:, 0]] = methods
    scores = {leak.sites: leak.score for leak in found.leaks}
    widths = chunk.sets.sizes[chunk.which].tolist()
    bits_seen = dict(zip(map(tuple, chunk.sites.tolist()), widths, strict=True))
    for own, method in zip(map(tuple, sites[leaking].tolist()), methods[leaking], strict=True):
        score = scores.get(own, 0.0) if method == Method.SAMPLED else CERTAIN
        listing.entries.append(Entry(own, Method(method), score, bits_seen[own]))
    return np.asarray(sites[~leaking & (methods > Method.SAMPLED)])
