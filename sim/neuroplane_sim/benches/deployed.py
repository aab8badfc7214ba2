"""Drives an exported stream core from cocotb, through cocotbext-axi. Every wait times out."""

import logging
import random
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from cocotb.triggers import RisingEdge, with_timeout
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource
from numpy.typing import ArrayLike

from neuroplane_hdl.deployed.frames import ANSWER_BITS, Fault, Request
from neuroplane_reference.formats import WORD_BITS

from .drivers import CYCLE_NS, start

# Enough for the largest core.
_BOOT_NS, _FRAME_NS, _WORD_NS = (cycles * CYCLE_NS for cycles in (15_000_000, 200_000, 200))


def _stalls(share: float, seed: int) -> Iterator[bool]:
    """In bursts, so that a side sometimes stalls for longer than a row takes to be learnt."""
    draw = random.Random(seed)
    while True:
        yield from [draw.random() < share] * draw.choice((1, 1, 1, 1, 2, 3, 5, 60))


class StreamDriver:
    """An answer is a list of signed words, or the Fault that the frame was refused with."""

    def __init__(self, dut: Any) -> None:
        self._dut = dut
        ends = (("s", AxiStreamSource, WORD_BITS), ("m", AxiStreamSink, ANSWER_BITS))
        self.source, self.sink = (
            end(AxiStreamBus.from_prefix(dut, f"{side}_axis"), dut.clk, dut.rst, byte_size=bits)
            for side, end, bits in ends
        )
        for end in (self.source, self.sink):
            end.log.setLevel(logging.WARNING)

    @classmethod
    async def booted(cls, dut: Any) -> "StreamDriver":
        """Starts the clock, resets the core, and waits until it has loaded its model."""
        await start(dut, dut.rate, dut.radius, dut.s_axis_tvalid, dut.m_axis_tready)
        await with_timeout(RisingEdge(dut.loaded), _BOOT_NS, "ns")
        return cls(dut)

    def stall(self, share: float) -> None:
        """Both sides pause at random, for this share of the time."""
        for seed, end in enumerate((self.source, self.sink)):
            end.set_pause_generator(_stalls(share, seed) if share else None)
            end.pause = False

    async def exchange(self, frames: Iterable[tuple[Any, ArrayLike]]) -> list[Any]:
        """Sends each request with its words, back to back, and gathers the answers."""
        answers: list[Any] = []
        frames = list(frames)
        for request, words in frames:
            unsigned = np.asarray(words).astype(np.uint16).tolist()
            self.source.send_nowait(
                AxiStreamFrame(unsigned, tuser=getattr(request, "value", request))
            )
        for request, words in frames:
            patience = _BOOT_NS if request == Request.READ_WEIGHTS else _FRAME_NS
            frame = await with_timeout(self.sink.recv(), patience + np.size(words) * _WORD_NS, "ns")
            signed = np.array(frame.tdata, np.uint32).view(np.int32).tolist()
            answers.append(Fault(*signed) if frame.tuser else signed)
        return answers

    async def ask(self, request: Any, words: ArrayLike = (0,)) -> Any:
        return (await self.exchange([(request, words)]))[0]

    async def predict(self, rows: Iterable[ArrayLike]) -> list[Any]:
        return await self.exchange((Request.PREDICT, row) for row in rows)

    async def learn(self, rows: Iterable[ArrayLike], rate: int = 0, radius: int = 0) -> list[Any]:
        self._dut.rate.value, self._dut.radius.value = rate, radius
        return await self.exchange((Request.LEARN, row) for row in rows)
