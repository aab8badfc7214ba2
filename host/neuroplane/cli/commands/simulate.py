"""neuroplane simulate"""

from argparse import Namespace
from contextlib import suppress

from neuroplane.devices import start_simulator


def run(arguments: Namespace) -> None:
    with start_simulator() as simulator, suppress(KeyboardInterrupt):
        print(simulator.port, flush=True)
        simulator.wait()
