"""neuroplane simulate"""

from contextlib import suppress

from neuroplane.devices import start_simulator, wanted_trace


def run(trace: str | None, trace_cycles: int | None) -> None:
    waves = wanted_trace(trace, trace_cycles)
    with start_simulator(trace=waves) as simulator, suppress(KeyboardInterrupt):
        print(simulator.port, flush=True)
        simulator.wait()
