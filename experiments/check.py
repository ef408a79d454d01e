"""The ``check`` job: three answers on one bench, and the verdict of them all."""

import copy
from typing import TYPE_CHECKING, Any

from ..netlists.errors import NoVerdictError
from .bench import Bench
from .leakage.campaign import Campaign
from .leakage.job import leak_bench
from .leakage.options import LeakOptions
from .leakage.result import LeakResult
from .outcome import Block, Heading, Outcome, Text
from .power.job import power_outcome
from .progress import Progress
from .runner import SCHEMA
from .verification.job import verify_bench
from .verification.options import HIGHEST_ORDER, VerifyOptions

if TYPE_CHECKING:
    from .commands.check import Options

CONTROL_TRACES = 2048


def check_bench(
    bench: Bench, options: "Options", progress: Progress, opened_in: float = 0
) -> Outcome:
    """A leak from either test outweighs a missing verdict from the other."""
    control = _masks_off_control(bench, options, progress)
    leak = leak_bench(bench, options, progress, opened_in)
    verify = verify_bench(bench, _verify_options(options), progress)
    power = power_outcome(bench, options, progress)

    codes = (leak.exit_code, verify.exit_code)
    exit_code = 1 if 1 in codes else max(codes)
    leaks = "leak" in (leak.data["verdict"], verify.data["verdict"])
    data: dict[str, Any] = {
        "verdict": "leak" if leaks else verify.data["verdict"],
        "design": bench.design.name,
        "control": control,
    }
    if exit_code == 3:
        data["error"] = verify.data["error"]
    parts = {"leak": leak, "verify": verify, "power": power}
    data |= {name: {"schema": SCHEMA, **part.data} for name, part in parts.items()}

    summary: list[Block] = []
    titles = ("Simulated traces (leak)", "For any delays (verify)", "Energy (power)")
    for title, part in zip(titles, parts.values(), strict=True):
        summary += [Heading(title), *(block for block in part.summary if block not in summary)]
    summary += [Heading("Verdict"), _verdict(data)]
    if control and control["verdict"] != "leak":
        summary.append(Text(_BLIND, "warning"))
    shown = {block.text for block in summary if isinstance(block, Text)}
    summary += [Text(note) for note in leak.data["notes"] if note not in shown]
    details = [block for part in parts.values() for block in part.details]
    files = {name: text for part in parts.values() for name, text in part.files.items()}
    title = f"Check of {bench.design.name}"
    return Outcome(title, data, summary, details, exit_code, files, opening=[_verdict(data)])


_BLIND = (
    f"Even with the masks off, {CONTROL_TRACES:,} traces show no leak, so this test may be blind. "
    "Check the roles of the inputs, the recorded cycles and the waivers."
)


def _masks_off_control(
    bench: Bench, options: LeakOptions, progress: Progress
) -> dict[str, Any] | None:
    """A short run that must leak. There is none for a design that has no masks to turn off."""
    inputs = bench.design.inputs.values()
    if not bench.masks or not any(it.shares > 1 or it.role == "random" for it in inputs):
        return None
    progress.start("Control with masks off")
    unmasked = copy.copy(bench)
    unmasked.masks = False
    short = LeakOptions(
        traces=CONTROL_TRACES,
        chips=1,
        order=(1,),
        masks="off",
        delays=options.delays,
        seed=options.seed,
        jobs=options.jobs,
    )
    try:
        campaign = Campaign(unmasked, short)
    except NoVerdictError:
        verdict = "inconclusive"
    else:
        campaign.conduct(Progress())
        verdict = "leak" if LeakResult(campaign).leaks else "no-leak-detected"
    if verdict != "leak":
        progress.warn(_BLIND)
    return {"verdict": verdict, "traces": CONTROL_TRACES}


def _verify_options(options: "Options") -> VerifyOptions:
    shared = set(VerifyOptions.model_fields) - {"order", "traces"}
    order = (min(max(options.order), HIGHEST_ORDER),) if options.order else None
    return VerifyOptions(**{name: getattr(options, name) for name in shared}, order=order)


def _verdict(data: dict[str, Any]) -> Text:
    leak, properties = data["leak"], data["verify"]["properties"]

    def named(state: str) -> str:
        return ", ".join(name.replace("_", "-") for name in properties if properties[name] == state)

    if data["verdict"] == "no-leak-detected":
        caveat = f" Tested only in part: {named('partial')}." if named("partial") else ""
        return Text(
            f"No leak detected at order {' and '.join(leak['orders'])} in {leak['traces']:,} "
            f"traces per chip ({leak['model']['delays']} delays), and no property fails.{caveat}",
            "good",
        )
    reasons = ["the simulation leaks"] * (leak["verdict"] == "leak")
    reasons += [f"verify fails {named('fail')}"] if named("fail") else []
    opening = "Leak" if data["verdict"] == "leak" else "No verdict"
    return Text(f"{opening}: {'; '.join(reasons) or data['error']}.", "bad")
