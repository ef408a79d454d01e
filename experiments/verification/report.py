"""A verification's JSON object, summary and report."""

from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from ..outcome import Block, Excerpt, Heading, Outcome, Plot, Table, Text, Tone
from ..places import short_source
from . import drawing
from .inputs import is_secret
from .job import Verification
from .probing import METHODS, Examination
from .sampling import FALSE_ALARM
from .suspects import Suspect, net_name, place_of, to_json

_SUMMARY_SUSPECTS, _DETAILED_SUSPECTS, _DRAWN_CONES, _NAMED_BITS = 5, 3, 2, 6
_METHOD_WORDS = {
    "proved": "proved",
    "enumerated": "enumerated",
    "eliminated": "found complete",
    "sampled": "G-tested",
    "in_parts": "too wide, so tested in parts",
    "untested": "beyond the effort",
}
_ROLES = {
    "probe": "the bits meet here",
    "stores": "holds one of them",
    "computes": "computes one of them",
    "enters": "the odd one enters here",
    "midway": "halfway along their path",
}
_REMEDIES = {
    "non_completeness": "Glitches can combine them. Put a register before the point where they "
    "meet, or keep one share out of this cone.",
    "uniformity": "A share is missing, but the sharing is not uniform. Refresh it with fresh, "
    "unused randomness before it enters its register.",
    "probing": "Refresh one of these bits before its register, with randomness used nowhere else.",
    "transition": "Clear the register or bus for a cycle in between, or refresh the new value.",
}


def outcome_of(result: Verification) -> Outcome:
    subject, design = result.subject, result.subject.bench.design
    findings = {
        "correctness": (result.correctness.status, result.correctness.reason),
        "non_completeness": _completeness(result),
        "uniformity": _uniformity(result),
        "probing": _probing(result),
    }
    properties = {name: status for name, (status, _) in findings.items()}
    statuses = set(properties.values())
    failed, partly = "fail" in statuses, "partial" in statuses
    unprotected = [
        name for name, it in design.inputs.items() if it.role == "key" and not is_secret(it)
    ]
    notes = _notes(result, unprotected)
    strict = partly and not failed and subject.options.strict
    data: dict[str, Any] = {
        "verdict": _verdict(result, failed, strict),
        "design": design.name,
        "order": result.order,
        "transitions": subject.options.transitions,
        "properties": properties,
        "reasons": {name: reason for name, (_, reason) in findings.items()},
        "probes_tested": sum(it.tested for it in result.probing),
        "probes_total": sum(it.total for it in result.probing),
        "orders": {str(it.order): _order_json(it) for it in result.probing},
        "suspects": [to_json(subject, suspect) for suspect in result.suspects],
        "non_uniform": _skewed(result),
        "unprotected": unprotected,
        "waivers": [{"scope": it.scope, "reason": it.reason} for it in design.waivers],
        "notes": notes,
    }
    rows = [(name.replace("_", "-"), *finding) for name, finding in findings.items()]
    summary: list[Block] = [
        Text(*_headline(result, failed, partly)),
        Table(rows, ("property", "result", "evidence")),
    ]
    if strict:
        data["error"] = (
            "--strict: some properties were tested only in part; raise --effort, or verify the "
            "wide parts of the design by themselves"
        )
        summary.append(Text(data["error"], "warning"))
    if result.suspects:
        summary.append(_suspect_table(data["suspects"][:_SUMMARY_SUSPECTS], "Suspects"))
        summary.append(Text(_explain(result, _probes(result)[0])))
    if design.waivers:
        waivers = [(it.scope, it.reason) for it in design.waivers]
        summary.append(Table(waivers, ("covers", "reason"), "Waivers"))
    summary += [Text(note, "warning") for note in notes]
    exit_code = 1 if failed else 3 if strict else 0
    return Outcome(
        f"Verification of {design.name}", data, summary, _details(result, data), exit_code
    )


def _probes(result: Verification) -> list[Suspect]:
    return [suspect for suspect in result.suspects if suspect.role == "probe"]


def _verdict(result: Verification, failed: bool, strict: bool) -> str:
    if result.suspects:
        return "leak"
    return "inconclusive" if failed or strict else "no-leak-detected"


def _headline(result: Verification, failed: bool, partly: bool) -> tuple[str, Tone]:
    effects = "glitches and transitions" if result.subject.options.transitions else "glitches"
    if result.suspects:
        order = len(result.suspects[0].leak.sites)
        return f"Leak at order {order}, in the probing model with {effects}.", "bad"
    if failed:
        return "The outputs are wrong, so the absence of a leak means nothing.", "bad"
    text = f"No leak detected at order {result.order}, in the probing model with {effects}"
    return (f"{text}; some tests are partial.", "warning") if partly else (f"{text}.", "good")


def _coverage(examinations: list[Examination]) -> tuple[int, int]:
    return sum(it.tested for it in examinations), sum(it.total for it in examinations)


def _first_cycle(result: Verification, examination: Examination) -> int:
    subject = result.subject
    return subject.cycle_of(min(max(it.sites) for it in examination.leaks) // len(subject.probes))


def _completeness(result: Verification) -> tuple[str, str]:
    for examination in result.completeness:
        if examination.leaks:
            if all(len(leak.witness) == 1 for leak in examination.leaks):
                what = "a secret is not masked at all"
            else:
                cones = "one cone reads" if examination.order == 1 else "two cones together read"
                what = f"{cones} every share of a secret"
            return "fail", f"{what}, first in cycle {_first_cycle(result, examination)}"
    tested, total = _coverage(result.completeness)
    text = "no cone" if result.order == 1 else "no cone or pair of cones"
    if any(stream.stall for stream in result.subject.bench.design.streams.values()):
        return "partial", "random stalls hide the sharings; set stall = 0 for this test"
    if tested < total:
        return "partial", f"{text} reads every share, in {tested:,} of {total:,} placements"
    return "pass", f"{text} reads every share of a secret, in {total:,} placements"


def _uniformity(result: Verification) -> tuple[str, str]:
    found = result.uniformity
    if found.exploited:
        return "fail", f"{_stage(result, found.exploited[0].witness)}, and a probe exploits that"
    if found.skewed:
        return "warn", f"{_stage(result, found.skewed[0])}; no probe was found to exploit that"
    if not found.sharings:
        return "not-checked", "no sharing was found whose shares are kept apart"
    text = f"no bias in {found.sharings:,} sharing{'s' * (found.sharings != 1)}"
    if not found.whole or not _all_steps(result):
        return "partial", f"{text}; others were beyond the effort"
    return "pass", text


def _all_steps(result: Verification) -> bool:
    steps = result.steps
    return bool(steps) and len(steps) == result.subject.steps.stop - steps[0]


def _stage(result: Verification, variables: Any) -> str:
    stage = _describe_stage(result, variables)
    place = f" ({stage['source']})" if stage["source"] else ""
    return f"the sharing in {stage['nets'][0]}{place} is not uniform in cycle {stage['cycle']}"


def _describe_stage(result: Verification, members: Any) -> dict[str, Any]:
    subject, variables = result.subject, result.subject.variables
    members = members[np.argsort(-variables.cycle[members], kind="stable")]
    nodes = variables.source[members].tolist()
    return {
        "nets": [net_name(subject, node) for node in nodes],
        "source": short_source(subject.bench.design, place_of(subject, nodes[0])[1]),
        "cycle": subject.cycle_of(int(variables.cycle[members[0]])),
    }


def _skewed(result: Verification) -> list[dict[str, Any]]:
    """The first non-uniform sharing at each source line."""
    found = result.uniformity
    stages: dict[str, dict[str, Any]] = {}
    for members in [*(leak.witness for leak in found.exploited), *found.skewed]:
        stage = _describe_stage(result, members)
        stages.setdefault(stage["source"], stage)
    return list(stages.values())


def _probing(result: Verification) -> tuple[str, str]:
    for examination in sorted([*result.probing, *result.completeness], key=lambda it: it.order):
        if examination.leaks:
            probes = "one probe learns" if examination.order == 1 else "two probes learn"
            return (
                "fail",
                f"{probes} of a secret, first in cycle {_first_cycle(result, examination)}",
            )
    tested, total = _coverage(result.probing)
    methods = sum((it.methods for it in result.probing), Counter[str]())
    words = dict(_METHOD_WORDS)
    if efforts := [it.effort for it in result.probing if it.effort]:
        words["sampled"] += f" on {min(it.traces * it.scenarios for it in efforts):,} simulations"
    parts = [f"{methods[name]:,} {text}" for name, text in words.items() if methods[name]]
    whole = tested == total and not result.subject.circuit.hides_state
    return "pass" if whole else "partial", f"of {total:,} placements, {', '.join(parts) or 'none'}"


def _order_json(examination: Examination) -> dict[str, Any]:
    effort = examination.effort
    return {
        "verdict": "leak" if examination.leaks else "no-leak-detected",
        "probes_tested": examination.tested,
        "probes_total": examination.total,
        "methods": {name: examination.methods[name] for name in METHODS},
        "traces": effort.traces if effort else 0,
        "fixed_values": effort.scenarios if effort else 0,
    }


def _notes(result: Verification, unprotected: list[str]) -> list[str]:
    subject = result.subject
    notes = [
        f"The input {name} is a key that is not shared, so it is unprotected."
        for name in unprotected
    ]
    if subject.bench.design.order > result.order and not subject.options.order:
        notes.append(
            f"The design claims order {subject.bench.design.order}; verify stops at {result.order}."
        )
    if subject.circuit.hides_state:
        notes.append(
            "Some cells, such as RAMs, hold bits that no net shows. A probe sees what such a cell "
            "puts out and its address, but not the words that a glitching address passes over."
        )
    return [*notes, *subject.bench.notes, *subject.circuit.netlist.notes]


def _suspect_table(suspects: list[dict[str, Any]], title: str) -> Table:
    rows = []
    for it in suspects:
        alone = len(it["observed"]) == 1 and it["role"] == "probe"
        why = "leaks by itself" if alone else _ROLES[it["role"]]
        rows.append((it["net"], it["source"], str(it["cycle"]), it["kind"], why))
    return Table(rows, ("net", "source", "cycle", "kind", "why"), title)


def _explain(result: Verification, suspect: Suspect) -> str:
    subject = result.subject

    def named(node: int, step: int) -> str:
        when = f" of cycle {subject.cycle_of(step)}" if step != suspect.step else ""
        return net_name(subject, node) + when

    bits = [named(*it) for it in suspect.observed]
    if len(bits) > _NAMED_BITS:
        bits[_NAMED_BITS - 1 :] = [f"{len(bits) - _NAMED_BITS + 1} more"]
    start, net = f"In cycle {subject.cycle_of(suspect.step)}", net_name(subject, suspect.node)
    if len(bits) == 1:
        return f"{start}, {bits[0]} depends on a secret by itself. Mask it, or waive it if public."
    listed = f"{', '.join(bits[:-1])} and {bits[-1]}"
    remedy = _REMEDIES["transition" if suspect.kind == "transition" else suspect.broken]
    if suspect.broken == "uniformity":
        return f"{start}, {listed} depend on a secret together. {remedy}"
    probes = f"a probe on {net} sees"
    if suspect.partner:
        probes = f"probes on {net} and {named(*suspect.partner)} see"
    tells = "are all the shares of a secret" if suspect.leak.complete else "depend on a secret"
    return f"{start}, {probes} {listed}, which together {tells}. {remedy}"


def _details(result: Verification, data: dict[str, Any]) -> list[Block]:
    subject = result.subject
    blocks: list[Block] = [Heading("Probes")]
    for suspect in result.suspects[:_DETAILED_SUSPECTS]:
        if source := place_of(subject, suspect.node)[1]:
            blocks.append(Excerpt(source, net_name(subject, suspect.node)))
    for suspect in _probes(result)[:_DRAWN_CONES]:
        name, draw = net_name(subject, suspect.node), partial(drawing.draw_cone, subject, suspect)
        blocks += [Heading(f"The cone of {name}"), Text(_explain(result, suspect))]
        blocks.append(Plot("The bits that leak together are red; a probe is yellow", draw, (9, 4)))
    if len(result.suspects) > _SUMMARY_SUSPECTS:
        blocks.append(_suspect_table(data["suspects"], "All suspects"))
    sites = np.concatenate([it.leaking for it in (*result.completeness, *result.probing)])
    if len(sites):
        draw = partial(drawing.draw_map, subject, np.unique(sites))
        blocks.append(Plot("Leaking probes by module and cycle", draw))
    if data["non_uniform"]:
        rows = [
            (", ".join(it["nets"][:_NAMED_BITS]), it["source"], str(it["cycle"]))
            for it in data["non_uniform"]
        ]
        blocks.append(
            Table(rows, ("registers", "source", "cycle"), "Sharings that are not uniform")
        )
    counts = [
        (words, *(f"{it.methods[name]:,}" for it in result.probing))
        for name, words in _METHOD_WORDS.items()
    ]
    columns = ("placements", *(f"order {it.order}" for it in result.probing))
    blocks.append(Table(counts, columns, "How the probes were decided"))
    blocks.append(
        Text(
            f"A sound design fails with a probability under {FALSE_ALARM:g}. The model has no "
            "coupling between wires, no layout and an ideal supply."
        )
    )
    return blocks
