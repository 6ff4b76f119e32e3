"""Time linmod beside its peers, and print Markdown tables. Needs Rscript on the PATH."""

import argparse

from benchmarks import (
    absorbed,
    choice,
    experiments,
    fits,
    generalized,
    growth,
    large,
    private_calls,
    steps,
    verbs,
)

PARTS = {
    "fits": lambda: fits.run(fits.SHAPES),
    "conditioning": lambda: fits.run(fits.CONDITIONING),
    "steps": steps.run,
    "small-fits": fits.run_small,
    "neighbours": lambda: fits.run(fits.NEIGHBOURS),
    "glm": generalized.run,
    "absorbed": absorbed.run,
    "import": growth.importing,
    "growth": growth.run,
    "inputs": lambda: [verbs.run_inputs(rows) for rows in (100, 1_000_000)],
    "small-verbs": lambda: [verbs.run_verbs(50, 3), verbs.run_verbs(10, 1, verbs.SAMPLING)],
    "large-verbs": lambda: verbs.run_verbs(1_000_000, 20),
    "robust": lambda: [verbs.run_verbs(*x, verbs.SLOW_IN_R) for x in ((50, 3), (50_000, 10))],
    "step": lambda: [verbs.run_verbs(*shape, verbs.STEP) for shape in ((50, 10), (200_000, 20))],
    "experiments": experiments.run,
    "private-calls": private_calls.run,
    "choice": choice.run,
    "dask": lambda: [large.run(100_000_000), large.merging()],
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; the default is fits")
for part in parser.parse_args().parts or ["fits"]:
    PARTS[part]()
