"""neuroplane simulate"""

from contextlib import suppress

from neuroplane.devices import start_simulator


def run() -> None:
    with start_simulator() as simulator, suppress(KeyboardInterrupt):
        print(simulator.port, flush=True)
        simulator.wait()
