"""Give a reader damaged files, in a process with limits on memory and time.

A reader may succeed, or refuse with one of the product's own errors. All else is a finding.
"""

import errno
import faulthandler
import json
import multiprocessing
import os
import resource
import shutil
import signal
import sys
import traceback
import warnings
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from hypothesis import HealthCheck, Phase, given, seed, settings

from tests.fuzz.mutation import EDITS, mutate
from tests.support import ROOT
from togglescope.experiments import InputError, NoVerdictError, TraceError

MEMORY = 1 << 30
CPU_SECONDS = 4
WALL_SECONDS = 120


@dataclass
class Tally:
    """``findings`` maps what went wrong to the folder that holds the first such case."""

    outcomes: Counter = field(default_factory=Counter)
    findings: dict[str, str] = field(default_factory=dict)


def fuzz(target, folder, cases, first_seed=0, cpu_seconds=float("inf")):
    """``target`` writes its sample into the current folder; see ``targets``."""
    (work := folder / "case").mkdir(parents=True)
    os.chdir(work)
    read, patterns = target()
    sample = {str(path): path.read_bytes() for it in patterns for path in Path().glob(it)}
    assert sample
    read()
    tally, log = Tally(), folder / "log"
    for number in range(first_seed, first_seed + 10):
        left = cases - tally.outcomes.total()
        arguments = (read, sample, folder, left, number, cpu_seconds)
        child = multiprocessing.get_context("fork").Process(target=_explore, args=arguments)
        log.write_text("")
        child.start()
        child.join()
        lines = list(map(json.loads, log.read_text().splitlines()))
        if child.exitcode:
            stack = (folder / "stack").read_text().splitlines()
            place = next((line.strip() for line in stack if "File" in line), "")
            ending = signal.Signals(-child.exitcode).name if child.exitcode < 0 else "exit"
            lines.append(("finding", f"{ending} at {place}", _keep(folder, "\n".join(stack)), 0))
            cpu_seconds -= CPU_SECONDS + max(line[3] for line in lines)
        for outcome, finding, kept, _ in lines:
            tally.outcomes[outcome] += 1
            if finding:
                tally.findings.setdefault(finding, kept)
        if not child.exitcode or tally.outcomes.total() >= cases or cpu_seconds <= 0:
            break
    return tally


def _keep(folder, story):
    kept = folder / f"finding-{len(list(folder.glob('finding-*')))}"
    shutil.copytree(folder / "case", kept)
    (kept / "traceback.txt").write_text(story, errors="replace")
    return str(kept)


def _cpu_time():
    return sum(os.times()[:4])


def _confine(folder):
    """A damaged path may become a pattern, which must not search the whole machine."""

    def refuse(event, arguments):
        if event == "os.scandir" and not isinstance(arguments[0], int):
            path = Path(os.path.abspath(arguments[0] or "."))
            if not (path.is_relative_to(folder) or path.is_relative_to(ROOT)):
                raise PermissionError(errno.EACCES, "outside the case", str(path))

    sys.addaudithook(refuse)


def _explore(read, sample, folder, cases, number, cpu_seconds):
    size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + MEMORY, size + MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.environ["TOGGLESCOPE_CACHE"] = str(folder / "cache")
    _confine(folder)
    warnings.simplefilter("ignore")
    log, stack = (folder / "log").open("w", buffering=1), (folder / "stack").open("w")
    faulthandler.enable(stack)
    for timer in (signal.SIGPROF, signal.SIGALRM):
        signal.signal(timer, signal.SIG_DFL)
        faulthandler.register(timer, stack, all_threads=False, chain=True)
    seen, began = set(), _cpu_time()

    @seed(number)
    @settings(
        max_examples=cases,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        derandomize=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(EDITS)
    def one(edits):
        for name, content in mutate(sample, edits).items():
            Path(name).write_bytes(content)
        outcome, finding, kept = "read", None, None
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        signal.alarm(WALL_SECONDS)
        try:
            read()
        except (InputError, TraceError, NoVerdictError):
            outcome = "refused"
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            frame = [it for it in frames if "site-packages" not in it.filename][-1]
            outcome = "finding"
            finding = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
            kept = None if finding in seen else _keep(folder, traceback.format_exc())
            seen.add(finding)
        signal.setitimer(signal.ITIMER_PROF, 0)
        shutil.rmtree(folder / "cache", ignore_errors=True)
        print(json.dumps([outcome, finding, kept, _cpu_time() - began]), file=log)
        if _cpu_time() - began > cpu_seconds:
            os._exit(0)

    one()
