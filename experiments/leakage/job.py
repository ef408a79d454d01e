"""A bench into the outcome of ``leak``."""

from ...netlists.errors import InputError
from ..bench import Bench
from ..outcome import Outcome
from ..progress import Progress
from . import report
from .campaign import Campaign
from .options import LeakOptions
from .result import LeakResult
from .waveforms import suspect_vcd


def leak_bench(
    bench: Bench, options: LeakOptions, progress: Progress, opened_in: float = 0
) -> Outcome:
    """``opened_in`` is how many seconds synthesis took."""
    names = bench.netlist.net_names
    if options.vcd is not None and options.vcd not in names:
        raise InputError(f"--vcd: {bench.design.name} has no net {options.vcd!r}; name a suspect")
    campaign = Campaign(bench, options)
    campaign.conduct(progress)
    result = LeakResult(campaign)
    timing = {
        "synthesize_s": opened_in,
        "compile_s": campaign.compile_seconds,
        "simulate_s": campaign.simulate_seconds,
    }
    outcome = Outcome(
        f"Leakage of {bench.design.name}",
        result.to_json() | {"timing": timing},
        report.summary(result),
        report.details(result),
        exit_code=int(result.leaks),
    )
    if result.suspects:
        chosen = (suspect for suspect in result.suspects if names[suspect.net] == options.vcd)
        suspect = next(chosen, result.suspects[0])
        run = result.runs[suspect.run]
        outcome.files["suspect.vcd"] = lambda: suspect_vcd(
            campaign.acquisition(run.chip, run.fixed), suspect
        )
    return outcome
