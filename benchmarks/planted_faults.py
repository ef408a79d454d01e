"""Plant faults in whole cores, each live in one cycle, and see that `verify --strict` passes none.

    ./run python -m benchmarks.planted_faults --faults 200 [--first SEED] [--core NAME ...]

An added counter switches the fault on, and the outputs stay right. Whether a fault really leaks is
decided without `verify`: by a chi-squared test of the bits that the planted probe sees, for random
data and for five fixed values. The exit code is 1 if such a fault is passed, or if the harmless
control fails.
"""

import argparse
import random
import sys
import time
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache, reduce

import numpy as np
from scipy.stats import chi2_contingency

from benchmarks.probing import without_advice
from togglescope.experiments.core.opening import bench_for, open_bench
from togglescope.experiments.core.progress import Progress
from togglescope.experiments.reports.verify import outcome_of
from togglescope.experiments.verify.job import verify
from togglescope.experiments.verify.options import VerifyOptions
from togglescope.netlists.netlist import HIGH, LOW
from togglescope.simulator.engine.stimulus import LANES, unpack_bits

CORES = (
    "present80-ti",
    "simon96-ti",
    "led80-ti",
    "twine80-ti",
    "speck96-ti",
    "ascon128-dom",
    "prince-ti-o1-td1-quadratic",
    "prince-ti-o1-d1-quadratic",
)
_TRACES = 64 * LANES
_OTHER_VALUES = 4
_FALSE_ALARM = 1e-9
_COUNTER_BITS = 16
_WIDEST_PROBE = 10
_ATTEMPTS = 100


class Graft:
    """Cells added to a netlist, and a net ``now`` that is 1 in one step after power-up."""

    def __init__(self, bench, step):
        self.bench, self.netlist, self.step = bench, bench.netlist, step
        self.names, self.cells = list(bench.netlist.net_names), []
        self.pin_net = bench.netlist.pin_net.copy()
        carry, matches = HIGH, []
        for bit in range(_COUNTER_BITS):
            count = self._net()
            self.cells.append(("dff_x1", [bench.clock, self.gate("xor2", count, carry), count]))
            carry = self.gate("and2", count, carry)
            matches.append(count if step >> bit & 1 else self.gate("inv", count))
        self.now = self.tree("and2", matches)

    def gate(self, kind, *nets):
        self.cells.append((f"{kind}_x1", [*nets, output := self._net()]))
        return output

    def tree(self, kind, nets):
        return reduce(lambda left, right: self.gate(kind, left, right), nets)

    def register(self, net):
        return self.gate("dff", self.bench.clock, net)

    def captured(self, nets):
        """Registers that hold these nets in the step after ``now``, and otherwise 0."""
        return [self.register(self.gate("and2", net, self.now)) for net in nets]

    def finished(self):
        old, count = self.netlist, len(self.cells)
        kinds = [old.library.cells[name] for name, _ in self.cells]
        types = tuple(dict.fromkeys([*old.types, *kinds]))
        sizes = np.cumsum([len(pins) for _, pins in self.cells])
        pins = [net for _, nets in self.cells for net in nets]
        return replace(
            old,
            types=types,
            cell_type=np.append(old.cell_type, [types.index(it) for it in kinds]).astype(np.int32),
            pin_start=np.append(old.pin_start, old.pin_start[-1] + sizes),
            pin_net=np.append(self.pin_net, pins).astype(np.int32),
            net_names=tuple(self.names),
            cell_names=(*old.cell_names, *(f"planted_cell{it}" for it in range(count))),
            cell_instances=(*old.cell_instances, *["planted"] * count),
            cell_sources=(*old.cell_sources, *[""] * count),
        )

    def _net(self):
        self.names.append(f"planted{len(self.names)}")
        return len(self.names) - 1


# A fault takes two sharings, and returns what its probes see: for each, a list of (net, step).


def recombined(graft, sharing, _):
    """A register holds the unshared bit."""
    shares = graft.captured(sharing)
    graft.register(graft.tree("xor2", shares))
    return [[(net, graft.step + 1) for net in shares]]


def meeting(graft, sharing, _):
    """All shares meet in a cone that always settles at 0, so that only glitches show them."""
    shares = graft.captured(sharing)
    graft.register(graft.tree("and2", [*shares, graft.now]))
    return [[(net, graft.step + 1) for net in shares]]


def non_uniform(graft, left, right):
    """A shared AND with no fresh mask, of whose registers two meet."""
    left, right = graft.captured(left), graft.captured(right)
    if len(left) == 2:
        parts = [[(0, 0)], [(0, 1)]]
    else:
        parts = [[(0, 0), (0, 1), (1, 0)], [(1, 1), (1, 2), (2, 1)]]
    sums = [[graft.gate("and2", left[i], right[j]) for i, j in part] for part in parts]
    stored = [graft.register(graft.tree("xor2", terms)) for terms in sums]
    graft.register(graft.tree("xor2", stored))
    return [[(net, graft.step + 2) for net in stored]]


def in_turn(graft, sharing, _):
    """A bus carries one share, and in the next cycle the sum of the others."""
    first, *others = graft.captured(sharing)
    bus = graft.gate("or2", first, graft.register(graft.tree("xor2", others)))
    graft.register(bus)
    return [[(bus, graft.step + 1), (bus, graft.step + 2)]]


def mask_dropped(graft, *_):
    """The fresh random bits are 0 in one cycle. The probes are on the cones of the next cycle."""
    netlist, wiring = graft.netlist, graft.bench.wiring
    fresh = [it.pins.ravel() for it in wiring.inputs.values() if _is_fresh(it)]
    masks = set(wiring.ports.nets[np.concatenate(fresh)].tolist())
    for mask in sorted(masks):
        graft.pin_net[netlist.pin_net == mask] = graft.gate("andn2", mask, graft.now)
    cone = _cones(netlist)
    unmasked = {
        net
        for net in _registers(netlist).tolist()
        if any(cone(pin) & masks for pin in netlist.inputs_of(netlist.driver[net]).tolist())
    }
    # Fewer bits than a probe sees are enough to show that it leaks.
    seen = {cone(net) & unmasked for net in range(netlist.net_count)}
    narrow = sorted(sorted(it) for it in seen if 0 < len(it) <= _WIDEST_PROBE)
    return [[(net, graft.step + 1) for net in nets] for nets in narrow]


def harmless(graft, sharing, _):
    """The control: all shares but one meet."""
    shares = graft.captured(sharing[1:])
    graft.register(graft.tree("xor2", shares))
    return [[(net, graft.step + 1) for net in shares]]


FAULTS = (recombined, meeting, non_uniform, non_uniform, in_turn, in_turn, mask_dropped, harmless)


def _is_fresh(wired):
    return wired.spec.role == "random" and wired.spec.refresh == 1 and wired.pins is not None


def _registers(netlist):
    cells = [it for it in range(netlist.cell_count) if netlist.type_of(it).states]
    return np.array([netlist.outputs_of(it)[0] for it in cells])


def _cones(netlist):
    @cache
    def cone(net):
        cell = netlist.driver[net]
        if cell < 0 or netlist.type_of(cell).states:
            return frozenset([net]) - {LOW, HIGH}
        return frozenset().union(*map(cone, netlist.inputs_of(cell).tolist()))

    return cone


def _sampled(bench, seed, traces, groups, nets, steps, data=None):
    """Shape ``(steps, nets, words)``. Public inputs are 0 unless the design file fixes them."""
    inputs = bench.design.inputs.items()
    zeros = {name: 0 for name, it in inputs if it.role == "public" and not (it.fixed or it.choices)}
    batch = bench.stimulus([seed], traces, groups=groups, values=zeros | (data or {}))
    return bench.simulator.values(batch.spanning(steps.start, len(steps)), nets)


def sharings_in(bench, step):
    """Registers, as many as the data has shares, whose XOR depends on the data and on no mask."""
    shares = max(it.shares for it in bench.design.inputs.values() if it.role == "data")
    if shares not in (2, 3):
        raise ValueError(f"{bench.design.name}: faults are planted in two or three shares only")
    nets, steps = _registers(bench.netlist), range(step, step + 1)
    fixed, remasked, varied = (
        _sampled(bench, seed, LANES, groups, nets, steps)[0, :, 0].tolist()
        for seed, groups in enumerate(["fixed", "fixed", "random"])
    )
    # Other masks change a register in some of 64 traces. Over a sharing, those changes cancel.
    by_change = {}
    for index, (one, other) in enumerate(zip(fixed, remasked, strict=True)):
        if one != other:
            by_change.setdefault(one ^ other, []).append(index)
    if shares == 2:
        groups = {(same[0], other) for same in by_change.values() for other in same[1:]}
    else:
        groups = {
            (by_change[one][0], by_change[other][0], by_change[one ^ other][0])
            for one in by_change
            for other in by_change
            if one < other < one ^ other and one ^ other in by_change
        }
    constant = (0, 2**64 - 1)
    return [
        nets[list(group)].tolist()
        for group in sorted(groups)
        if reduce(int.__xor__, (varied[it] for it in group)) not in constant
    ]


def _populations(bench):
    """Random data is the mean of all fixed values, so two of those can differ far more."""
    generator = random.Random(0)
    inputs = bench.wiring.inputs.items()
    widths = {name: it.bits for name, it in inputs if it.spec.role == "data"}
    others = [
        {name: generator.getrandbits(bits) for name, bits in widths.items()}
        for _ in range(_OTHER_VALUES)
    ]
    return [("fixed", None), ("random", None), *(("fixed", data) for data in others)]


def really_leaks(bench, probes):
    """Whether what some probe sees depends on the data."""
    if not probes:
        return False
    nets = sorted({net for probe in probes for net, _ in probe})
    times = [step for probe in probes for _, step in probe]
    steps, column = range(min(times), max(times) + 1), {net: k for k, net in enumerate(nets)}
    groups = [
        unpack_bits(_sampled(bench, seed, _TRACES, group, nets, steps, data))
        for seed, (group, data) in enumerate(_populations(bench))
    ]
    for probe in probes:
        rows, columns = zip(
            *((step - steps.start, column[net]) for net, step in probe), strict=True
        )
        weights = 1 << np.arange(len(probe))
        seen = [weights @ bits[rows, columns] for bits in groups]
        counts = np.array([np.bincount(it, minlength=1 << len(probe)) for it in seen])
        counts = counts[:, counts.sum(axis=0) >= 5 * len(groups)]
        if counts.shape[1] > 1 and chi2_contingency(counts + 1).pvalue < _FALSE_ALARM / len(probes):
            return True
    return False


@dataclass(frozen=True)
class Planted:
    """``cycle`` is the first in which the planted probe has seen all that it needs."""

    bench: object
    fault: str
    cycle: int
    real: bool


def plant(sound, seed):
    """A seeded fault in a sound bench. Its outputs are checked against the known answers."""
    generator = random.Random(seed)
    has_masks = any(map(_is_fresh, sound.wiring.inputs.values()))
    fault = generator.choice([it for it in FAULTS if has_masks or it is not mask_dropped])
    for _ in range(_ATTEMPTS):
        step = sound.design.reset_cycles + generator.randrange(sound.latency - 2)
        if len(sharings := sharings_in(sound, step)) >= 2:
            break
    else:
        raise ValueError(f"{sound.design.name}: no two sharings were found in its registers")
    graft = Graft(sound, step)
    probes = fault(graft, *(generator.sample(it, len(it)) for it in generator.sample(sharings, 2)))
    bench = bench_for(sound.design, graft.finished())
    last = max((when for probe in probes for _, when in probe), default=step + 1)
    return Planted(
        bench, fault.__name__, last - sound.design.reset_cycles, really_leaks(bench, probes)
    )


def strictly_verified(bench):
    """The exit code, the earliest cycle of a leaking probe, and how many probes were sampled."""
    with without_advice():
        outcome = outcome_of(verify(bench, VerifyOptions(jobs=1, strict=True), Progress()))
    probes = [it for it in outcome.data["suspects"] if it.get("role", "probe") == "probe"]
    cycle = min((it["cycle"] for it in probes), default=None)
    return outcome.exit_code, cycle, outcome.data["orders"]["1"]["methods"]["sampled"]


def finding_of(planted, exit_code, cycle):
    if not planted.real:
        if exit_code != 1:
            return "not seen to leak, " + ("incomplete" if exit_code else "passed")
        return "FALSE ALARM" if planted.fault == harmless.__name__ else "failed, unconfirmed"
    if exit_code == 1:
        return "caught" if cycle == planted.cycle else "caught in another cycle"
    return "incomplete" if exit_code else "WRONG PASS"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--faults", type=int, default=200, metavar="N")
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--core", nargs="+", action="extend", metavar="NAME")
    given = parser.parse_args()
    cores, sound, totals = given.core or CORES, cache(open_bench), Counter()
    for seed in range(given.first, given.first + given.faults):
        core = cores[seed % len(cores)]
        planted, began = plant(sound(core), seed), time.process_time()
        exit_code, cycle, sampled = strictly_verified(planted.bench)
        totals[finding := finding_of(planted, exit_code, cycle)] += 1
        print(
            f"seed {seed}: {core}, {planted.fault} in cycle {planted.cycle}: {finding} "
            f"(exit {exit_code}, cycle {cycle}, {sampled:,} probes sampled, "
            f"{time.process_time() - began:.0f} CPU seconds)",
            flush=True,
        )
    print(", ".join(f"{name}: {count}" for name, count in sorted(totals.items())))
    return int(bool(totals["WRONG PASS"] or totals["FALSE ALARM"]))


if __name__ == "__main__":
    sys.exit(main())
