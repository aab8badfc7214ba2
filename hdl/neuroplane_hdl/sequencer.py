"""The sequencer: it runs the two programs once for each sample, on all tiles in lockstep."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import MAX_STAGES, WORD_BITS

from .bus import LOADER, data_port
from .dispatcher import Dispatcher
from .fetcher import Fetcher
from .geometry import Geometry
from .pipeline import delayed, register
from .primitives import RAM_LATENCY, Primitives
from .samples import BankedRing, CompactRing
from .settings import decode_setting, setting
from .stepper import Stepper
from .wire import STATUS


class Sequencer(Dispatcher):
    """Does the steps that `settings` asks for while `running`, then raises `finished`."""

    def __init__(self, geometry: Geometry, primitives: Primitives) -> None:
        self._stepper = Stepper()
        super().__init__(
            geometry,
            primitives,
            (CompactRing if geometry.compact else BankedRing)(geometry, primitives),
            settings=In(LOADER),
            schedule=In(LOADER),
            memory=Out(data_port(geometry)),
            steps_left=Out(STATUS["steps_left"].width),
            finished=Out(1),
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, stepper, samples = self._geometry, self._stepper, self._samples
        fetcher, settings = Fetcher(geometry), decode_setting(m, self.settings)
        while_running = ResetInserter(register(m, ~self.running, "idle"))
        m.submodules.fetcher = while_running(fetcher)
        m.submodules.stepper = while_running(stepper)
        m.submodules.samples = while_running(samples)
        wiring.connect(m, fetcher.memory, wiring.flipped(self.memory))
        wiring.connect(m, fetcher.rows, samples.rows)
        m.d.comb += [
            fetcher.settings.eq(settings),
            fetcher.advance.eq(stepper.advance),
            samples.advance.eq(stepper.advance),
            stepper.settings.eq(settings),
            stepper.sample_ready.eq(fetcher.ready),
            self.steps_left.eq(stepper.steps_left),
            self.finished.eq(stepper.finished),
            self.broadcast.dither.eq(stepper.dither),
            self.broadcast.extra_fraction_bits.eq(stepper.extra_fraction_bits),
            self.broadcast.selected_lanes.eq(-1),
        ]

        searched = self._issue(m, stepper.start)

        # Until a run learns, it keeps the winner that the host gave it.
        winner = setting(m, settings, "winner")
        taken = searched & stepper.learning
        with m.If(delayed(m, taken, "taken", self._latencies.tile)):
            m.d.sync += winner.eq(self.nearest)
        m.d.comb += self.winner.eq(winner)
        return m

    def _scheduled(self, m: Module) -> Value:
        """The second of a stage's two words. The first is the rate's logarithm.

        That is read as a step opens, while both programs idle, and before the stage advances. So
        it is the rate of the step before, whose updates this one makes.
        """
        stepper, latency = self._stepper, self._latencies.shared
        m.submodules.schedule = schedule = self._primitives.ram(WORD_BITS, 2 * MAX_STAGES)
        entry = Cat(~stepper.advance, stepper.stage)
        m.d.comb += [
            schedule.address.eq(self.schedule.offset),
            schedule.write_data.eq(self.schedule.data),
            schedule.write.eq(self.schedule.write),
            schedule.read_address.eq(delayed(m, entry, "entry", latency - RAM_LATENCY)),
        ]
        log_rate = Signal.like(self.broadcast.log_rate, reset_less=True)
        with m.If(delayed(m, stepper.advance, "rate_read", latency)):
            m.d.sync += log_rate.eq(Mux(stepper.learning, schedule.read_data, 0))
        m.d.comb += self.broadcast.log_rate.eq(log_rate)
        return schedule.read_data
