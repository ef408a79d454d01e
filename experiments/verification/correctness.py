"""Do the recombined outputs depend on the unshared inputs alone, and are they right?"""

from dataclasses import dataclass

import numpy as np

from ...simulator.stimulus import LANES
from ..stimulus.answers import WrongOutput, check_model
from ..stimulus.pilot import observe
from .subject import Subject

_TRACES = 4 * LANES
_MODEL_TRACES = 32
_FIRST, _SECOND = 4, 5


@dataclass(frozen=True)
class Correctness:
    status: str
    reason: str


def check_correctness(subject: Subject) -> Correctness:
    """The bench has checked the known answers already. This adds random keys and masks."""
    bench, design = subject.bench, subject.bench.design
    if not bench.wiring.outputs:
        return Correctness("not-checked", "the design file describes no output")
    subject.progress.start("Checking correctness")
    traces = _TRACES if _TRACES * subject.simulation_cost < 1e8 else LANES
    batch = subject.stimuli.free([_FIRST], traces)
    first = bench.sliced_outputs(batch)
    second = bench.sliced_outputs(subject.stimuli.remasked(batch, [_SECOND]))
    for name, rows in first.items():
        differing = rows ^ second[name]
        if differing.any():
            count = int(np.bitwise_count(np.bitwise_or.reduce(differing)).sum())
            bit = int(differing.any(axis=1).argmax())
            return Correctness(
                "fail",
                f"output {name} changes with the masks alone in {count:,} of {traces:,} pairs of "
                f"runs, lowest in bit {bit}",
            )
    if design.model and not design.previous:
        try:
            check_model(observe(bench.simulator, batch), _MODEL_TRACES)
        except WrongOutput as error:
            return Correctness("fail", str(error))
    count = len(design.vectors)
    oracles = [f"{count} known answer{'s' * (count != 1)}"] * bool(count)
    oracles += ["the model"] * bool(design.model)
    matched = f"they match {' and '.join(oracles)}" if oracles else "no known answer is given"
    return Correctness("pass", f"the masks change no output in {traces:,} pairs of runs; {matched}")
