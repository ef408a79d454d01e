"""Decide NI, SNI or PINI for a design or one instance, or probing for one instance."""

import math
from dataclasses import dataclass

import numpy as np

from ...analysis.probing.notions import BeyondReachError, Failure, Gadget, Notion, NotionCheck
from ...analysis.probing.views import ProbeModel
from ...netlists.coverage import Assumption, Coverage, Gap, spans_of
from ...netlists.errors import InputError, NoVerdictError
from ...simulator.testbench.bench import Bench
from ...simulator.testbench.blindness import check_outputs_get_data, check_something_unwaived
from ...simulator.testbench.life import life_coverage, lives
from ..core.progress import Progress
from .binding import BoundLife
from .composition import BY_COMPOSITION, Composition, compose
from .correctness import check_correctness
from .domains import index_of
from .gadgets import design_as_gadget, instance_as_gadget
from .gaps import clocking_assumption, following_coverage, model_coverage
from .inputs import check_has_a_secret
from .notion_options import NotionOptions
from .options import order_to_test
from .probe_models import model_assumption
from .rams import without_rams
from .result import Property, Signal

_NAMED_OUTPUTS = 8


@dataclass(frozen=True)
class Share:
    """Share ``index`` of an input bit, where it first arrives."""

    signal: Signal
    index: int


@dataclass(frozen=True)
class Counterexample:
    """Probes, and the input shares without which they cannot be simulated.

    For PINI, all outputs with the ``output_indices`` are probed, and ``outputs`` are those of them
    that take part.
    """

    order: int
    inside: tuple[Signal, ...]
    outputs: tuple[Signal, ...]
    output_indices: tuple[int, ...]
    shares: tuple[Share, ...]


@dataclass(frozen=True)
class NotionResult:
    """``properties`` has correctness and the notion. ``tried`` counts placements, of ``total``."""

    design: str
    instance: str | None
    notion: Notion
    order: int
    distance: int | None
    probe_model: ProbeModel
    transitions: bool
    strict: bool
    properties: dict[str, Property]
    tried: int
    total: int
    counterexample: Counterexample | None
    composed_of: tuple[str, ...] | None
    notes: tuple[str, ...]
    coverage: Coverage

    @property
    def exit_code(self) -> int:
        if self.properties["correctness"].status == "fail":
            return 3
        if self.counterexample:
            return 1
        return 3 if self.strict and not self.coverage.complete else 0


@dataclass
class _Tally:
    """What the modes have given so far."""

    coverage: Coverage
    tried: int = 0
    total: int = 0
    undecided: int = 0
    modes: int = 0
    counterexample: Counterexample | None = None
    in_mode: str = ""
    composition: Composition | None = None


def decide_notion(bench: Bench, options: NotionOptions, progress: Progress) -> NotionResult:
    """Go through the modes, up to the first that fails.

    Raises
    ------
    InputError
        If the design file lacks secrets or outputs, or the placements are beyond reach.
    NoVerdictError
        If the run is blind.
    """
    design, notion = bench.design, options.notion
    check_has_a_secret(design)
    if notion in ("sni", "pini") and not design.outputs and options.instance is None:
        raise design.error(("outputs",), f"is missing: {notion.upper()} needs the output shares")
    order = order_to_test(options, design.order)
    check_outputs_get_data(bench)
    check_something_unwaived(lives(bench))
    correctness = check_correctness(bench, options.seed, progress)
    modes = lives(without_rams(bench, options.seed))
    tally = _Tally(life_coverage(bench) + model_coverage(design, order, options))
    for life in modes:
        progress.start("Following the secrets")
        bound = BoundLife(life, options, progress, len(modes))
        if bound.circuit.standing.any():
            _decide_mode(bound, order, options, tally)
        if tally.counterexample:
            break
    if not tally.modes:
        raise NoVerdictError(f"{design.path}: no secret reaches any gate or register")
    composed = tally.composition
    return NotionResult(
        design=design.name,
        instance=options.instance,
        notion=notion,
        order=order,
        distance=options.distance,
        probe_model=options.probe_model,
        transitions=options.transitions,
        strict=options.strict or design.strict,
        properties={"correctness": correctness, notion: _property(notion, tally)},
        tried=tally.tried,
        total=tally.total,
        counterexample=tally.counterexample,
        composed_of=composed.gadgets if composed else None,
        notes=(*([composed.statement] if composed else []), *bench.notes, *bench.netlist.notes),
        coverage=tally.coverage + model_assumption(options.probe_model) + _on_its_own(options),
    )


def _decide_mode(robust: BoundLife, order: int, options: NotionOptions, tally: _Tally) -> None:
    tally.modes, tally.in_mode = tally.modes + 1, robust.life.in_mode
    tally.coverage += following_coverage(robust) + clocking_assumption(robust)
    if options.instance is not None:
        bound, gadget = instance_as_gadget(
            robust, options.instance, options.notion, options.probe_model
        )
    elif options.notion == "pini" and (composition := _composed(robust, order)):
        tally.composition = composition
        return
    else:
        bound, gadget = design_as_gadget(robust, options.probe_model)
    if (gadget.sharing < 0).all():
        raise NoVerdictError(
            f"{robust.life.design.path}: no port shows a share of a secret as it is"
        )
    narrowest = _narrowest_input(gadget, whole_design=options.instance is None)
    try:
        check = NotionCheck(gadget, options.notion, options.distance)
        decision = check.decide(min(order, len(narrowest) - 1))
    except BeyondReachError as error:
        raise InputError(_refusal(error, options)) from None
    tally.tried += decision.tried - decision.undecided
    tally.total += decision.total
    if decision.failure:
        tally.counterexample = _counterexample(bound, gadget, decision.failure)
    elif order >= len(narrowest):
        shares = _shares(bound, gadget, narrowest)
        probes = tuple(it.signal for it in shares)
        tally.counterexample = Counterexample(len(shares), probes, (), (), shares)
    elif decision.undecided:
        tally.undecided += decision.undecided
        steps = bound.circuit.step_of(np.array(sorted(decision.open_sites)))
        gap = Gap(
            "wide-cone",
            f"{decision.undecided:,} placements{robust.life.in_mode} depend on too many bits to be "
            "decided, or on randomness that is not known to be uniform.",
            "Check its gadgets one by one with --instance, or use a higher --effort.",
            spans_of(map(bound.cycle_of, steps.tolist())),
        )
        tally.coverage += Coverage((gap,))


def _composed(bound: BoundLife, order: int) -> Composition | None:
    """Only if it has gadgets, and each output's shares are those that the design file names."""
    wiring = bound.life.wiring
    if not any(bound.netlist.cell_instances) or wiring.streams:
        return None
    composition = compose(bound, order)
    as_named = all(
        index_of(composition.domains[net]) == share
        for wired in wiring.outputs.values()
        if wired.pins is not None
        for share, nets in enumerate(wiring.ports.nets[wired.pins].tolist())
        for net in nets
    )
    return composition if composition.holds and composition.gadgets and as_named else None


def _narrowest_input(gadget: Gadget, *, whole_design: bool) -> tuple[int, ...]:
    """A leaf for each share of the input bit that has fewest. As many probes would get them all."""
    by_bit: dict[int, dict[int, int]] = {}
    for leaf in np.flatnonzero(gadget.sharing >= 0).tolist():
        by_bit.setdefault(int(gadget.sharing[leaf]), {}).setdefault(int(gadget.index[leaf]), leaf)
    sharings = (tuple(it.values()) for it in by_bit.values())
    return (min if whole_design else max)(sharings, key=len)


def _counterexample(bound: BoundLife, gadget: Gadget, failure: Failure) -> Counterexample:
    def probe(site: int) -> Signal:
        return _signal(bound, bound.circuit.node_of(site), site // len(bound.circuit.probes))

    return Counterexample(
        failure.order,
        tuple(map(probe, failure.inside)),
        tuple(map(probe, failure.outputs[:_NAMED_OUTPUTS])),
        failure.output_indices,
        _shares(bound, gadget, failure.shares),
    )


def _shares(bound: BoundLife, gadget: Gadget, leaves: tuple[int, ...]) -> tuple[Share, ...]:
    variables = bound.circuit.variables
    return tuple(
        Share(_signal(bound, variables.source[it], variables.step[it]), int(gadget.index[it]))
        for it in leaves
    )


def _signal(bound: BoundLife, node: int, step: int) -> Signal:
    return Signal(bound.net_name(node), bound.source_of(node), bound.cycle_of(step))


def _property(notion: Notion, tally: _Tally) -> Property:
    if found := tally.counterexample:
        probes = f"{found.order} probe{'s need' if found.order > 1 else ' needs'}"
        return Property("fail", f"{probes} more input shares than allowed{tally.in_mode}")
    if tally.composition and not tally.total:
        return BY_COMPOSITION
    evidence = f"{tally.tried:,} of {tally.total:,} placements are proved"
    complete = not any(gap.kind in ("wide-cone", "memory") for gap in tally.coverage.gaps)
    return Property(
        "pass" if complete else "partial", f"{evidence}, and all others follow from these"
    )


def _refusal(error: BeyondReachError, options: NotionOptions) -> str:
    count = f"{'' if error.exact else 'over '}{error.count:,}"
    effort = math.ceil(options.effort * error.count / error.limit)
    remedies = [f"--order {error.order - 1}"] * (error.order > 1)
    remedies += ["--no-transitions"] * options.transitions + ["--instance for one gadget"]
    return (
        f"order {error.order} is beyond reach: {error.probes:,} probes have "
        f"{math.comb(error.probes, error.order):,} combinations, and {count} placements would "
        f"have to be tried, where the effort allows {error.limit:,}; use {', '.join(remedies)}, "
        f"or --effort {effort}{'' if error.exact else ' or more'}"
    )


def _on_its_own(options: NotionOptions) -> Coverage:
    if options.instance is None:
        return Coverage()
    message = (
        f"Only {options.instance} is tested, with the controls that it gets in the design. Each "
        "new value on its inputs counts as independent of all others, and as free of glitches."
    )
    return Coverage((), (Assumption("instance", message),))
