"""Run ``leak``, ``verify`` and ``power`` on one bench, with a control that must leak."""

import copy

from ...netlists.coverage import Assumption, Coverage
from ...netlists.errors import NoVerdictError
from ...simulator.testbench.bench import Bench
from ...simulator.testbench.life import check_not_blind
from ..core.chips import annotate
from ..core.progress import Progress
from ..core.resources import Resources
from ..leak.job import leak
from ..leak.options import LeakOptions
from ..power.job import power_of_bench
from ..verify.job import verify
from ..verify.options import VerifyOptions
from .crosscheck import compare_with_rtl
from .options import CheckOptions
from .result import CheckResult, Control
from .suspects import suspect_lines

CONTROL_TRACES = 2048


def check(
    bench: Bench,
    options: CheckOptions,
    progress: Progress,
    resources: Resources | None = None,
    synthesis_seconds: float = 0,
) -> CheckResult:
    """Raises what its parts raise, and ``NoVerdictError`` if the netlist is not the RTL's equal."""
    check_not_blind(bench)
    options = options.model_copy(update={"strict": options.strict or bench.design.strict})
    of_netlist = _equivalence(bench, options, progress)
    physics = annotate(bench)  # While it is held, the control and the test share it.
    control = _masks_off_control(bench, options, progress)
    simulated = leak(bench, options, progress, resources, synthesis_seconds)
    del physics
    probed = verify(bench, _verify_options(options), progress, resources, may_refuse=False)
    return CheckResult(
        design=bench.design.name,
        strict=options.strict,
        control=control,
        leak=simulated,
        verify=probed,
        power=power_of_bench(bench, options, progress),
        suspects=suspect_lines(bench, simulated, probed),
        coverage=of_netlist + simulated.coverage + probed.coverage,
    )


def _equivalence(bench: Bench, options: CheckOptions, progress: Progress) -> Coverage:
    if options.strict or bench.netlist.as_given:
        return compare_with_rtl(bench, options, progress)
    message = "The netlist is taken to equal the RTL. With --strict they are compared."
    return Coverage(assumptions=(Assumption("equivalence", message),))


def _masks_off_control(bench: Bench, options: LeakOptions, progress: Progress) -> Control | None:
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
        return Control(CONTROL_TRACES, leak(unmasked, short, Progress()).leaks)
    except NoVerdictError:
        return Control(CONTROL_TRACES, None)


def _verify_options(options: CheckOptions) -> VerifyOptions:
    shared = (VerifyOptions.model_fields.keys() & CheckOptions.model_fields) - {"traces"}
    return VerifyOptions(**{name: getattr(options, name) for name in shared})
