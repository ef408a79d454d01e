"""How often `check` fails a sound design.

    ./run python -m benchmarks.sound_seeds [SEEDS [FIRST]]

Seed k runs `check`, with no further option, on the k-th sound design, in turn: the gallery's twins
and a masked AES S-box. As `verify` decides these exactly, each is verified once more at first
order with every probe left to the G-test, on so few traces that its tables are sparse, and to the
search for faint leaks.
"""

import sys

from benchmarks.probing import SBOX, sampling_alone
from togglescope.experiments import run
from togglescope.hdl import design_files
from togglescope.simulator.testbench.design import load_design

PROBE_MODELS = {"lookup-and": "relaxed"}
"""The twins that need another model than the default."""


def gallery():
    """Each broken design of the gallery, and its sound twin."""
    twins = {}
    for name, path in design_files().items():
        if path.parent.name == "gallery":
            opening = load_design(name).description.partition(":")[0]
            if opening.startswith("Broken twin of "):
                twins[name] = opening.split()[-1]
    return twins


def false_alarms(seeds, designs, first=0):
    for seed in range(first, first + seeds):
        design = designs[seed % len(designs)]
        options = {"seed": seed, "jobs": 1, "report": False}
        options["probe_model"] = PROBE_MODELS.get(design, "robust")
        if run("check", design, **options).exit_code:
            yield "check", design, seed
        with sampling_alone(faint=True):
            if run("verify", design, **options, order=1, traces=4096).exit_code:
                yield "G-test", design, seed


def main(seeds=300, first=0):
    designs = [*sorted(set(gallery().values())), SBOX]
    alarms = []
    for seed in range(int(first), int(first) + int(seeds)):
        alarms += false_alarms(1, designs, seed)
        print(f"seed {seed}: {len(alarms)} so far", file=sys.stderr)
    print(f"{len(alarms)} false alarms in {seeds} seeds of {len(designs)} designs", *alarms)


if __name__ == "__main__":
    main(*sys.argv[1:])
