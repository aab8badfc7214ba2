"""The host's driver against the real gateware, over a line that misbehaves."""

import os
import threading
from contextlib import closing, suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuroplane import DeviceError, open_device
from neuroplane.devices import start_simulator
from neuroplane.devices.array.driver import ArrayDevice
from neuroplane.devices.array.link import Link, open_port
from neuroplane_hdl import wire
from neuroplane_hdl.wire import Command, ReplyStatus, Space
from neuroplane_reference.grid import Grid
from neuroplane_reference.random_jobs import random_hebbian_job, random_map_job, random_network_job

STATUS = wire.address(Space.STATUS)


@pytest.fixture
def simulator(verilator):
    with start_simulator() as running:
        yield running


@pytest.fixture
def port(simulator):
    with closing(open_port(simulator.port)) as opened:
        yield opened


def connect(port, **waits):
    return ArrayDevice(Link(port, "board", **({"patience": 60} | waits)), "board")


class FaultyLine:
    """Drops, flips and repeats bytes, and replays stale ones, in both directions."""

    def __init__(self, port, seed, rate):
        self._port, self._random, self._rate = port, np.random.default_rng(seed), rate
        self._sent, self._received = [b""], [b""]
        self.faults = 0

    def _damaged(self, data, history):
        history.append(data)
        data = bytearray(data)
        for place in np.flatnonzero(self._random.random(len(data)) < self._rate)[::-1]:
            self.faults += 1
            byte, stale = data[place], history[self._random.integers(len(history))]
            flipped = byte ^ 1 << self._random.integers(8)
            choices = (b"", bytes([flipped]), bytes([byte, byte]), bytes([byte]) + stale)
            data[place : place + 1] = choices[self._random.integers(4)]
        return bytes(data)

    in_waiting = property(lambda self: self._port.in_waiting)

    def write(self, data):
        self._port.write(self._damaged(data, self._sent))

    def read(self, count):
        data = self._port.read(count)
        return data and self._damaged(data, self._received)


def small_job(seed):
    if seed % 10 == 0:
        return random_network_job((2, 3, 1), rows=7, seed=seed)
    if seed % 10 == 1:
        return random_map_job(Grid(2, 3), 2, rows=7, seed=seed)
    return random_hebbian_job(3, 2, seed=seed)


@pytest.mark.parametrize("quarter", range(4))
def test_at_one_damaged_byte_in_ten_thousand_every_run_finishes_right(port, cpu, quarter):
    faults = 0
    for seed in range(250 * quarter, 250 * (quarter + 1)):
        (job, weights), line = small_job(seed), FaultyLine(port, seed, 1e-4)
        trained = connect(line, first_wait=0.06).train(job, weights, 0, 20)
        np.testing.assert_array_equal(trained, cpu.train(job, weights, 0, 20))
        faults += line.faults
    assert faults > 40


def test_on_a_far_worse_line_a_run_is_right_or_fails_clearly(port, cpu):
    outcomes = set()
    for seed in range(60):
        (job, weights), rate = small_job(seed), (5e-4, 2e-3, 2e-2)[seed % 3]
        try:
            device = connect(FaultyLine(port, seed, rate), patience=0.3, first_wait=0.03)
            trained = device.train(job, weights, 0, 20)
        except DeviceError:
            outcomes.add("error")
        else:
            np.testing.assert_array_equal(trained, cpu.train(job, weights, 0, 20))
            outcomes.add("right")
    assert outcomes == {"right", "error"}


class Overflowing:
    """A serial chip whose host is always late, so that only `room` bytes of each reply survive."""

    def __init__(self, port):
        self._port, self.room, self._left = port, 512, 0

    in_waiting = property(lambda self: self._port.in_waiting)

    def write(self, data):
        self._left = self.room
        self._port.write(data)

    def read(self, count):
        kept = self._port.read(count)[: self._left]
        self._left -= len(kept)
        return kept


def test_reads_get_shorter_while_they_keep_failing_and_grow_again(port):
    line, place = Overflowing(port), wire.address(Space.TILE_MEMORY)
    link = connect(line, patience=10, first_wait=0.1).link
    words = np.random.default_rng(0).integers(-(1 << 15), 1 << 15, 5000, np.int16)
    link.write(place, words)
    np.testing.assert_array_equal(link.read(place, len(words)), words)

    line.room, requests = 1 << 20, []
    for _ in range(80):
        before = link.requests
        np.testing.assert_array_equal(link.read(place, len(words)), words)
        requests.append(link.requests - before)
    assert max(requests) > 2 * min(requests) == 2 * 5


def exchange(port, frame):
    port.write(frame)
    reply = b""
    for _ in range(10_000):
        reply += port.read(max(1, port.in_waiting))
        if reply.count(wire.END) == 2:
            return wire.REPLY_HEADER.unpack_from(wire.unframe(reply[1:-1]))[1]
    raise AssertionError("no reply")


def test_a_repeated_write_is_not_done_twice_and_a_stale_one_is_refused(port):
    place = wire.address(Space.TILE_MEMORY, 5)

    def write(number, word):
        return exchange(port, wire.request(number, Command.WRITE, place, 1, bytes([word, 0])))

    assert write(wire.NUMBERS - 1, 9) == ReplyStatus.OUT_OF_TURN
    assert [write(0, 1), write(1, 2), write(1, 3)] == [ReplyStatus.DONE] * 3
    assert [write(0, 4), write(3, 5)] == [ReplyStatus.OUT_OF_TURN] * 2
    assert connect(port).link.read(place, 1).tolist() == [2]


def test_malformed_requests_are_refused(port):
    for frame in (
        wire.request(0, 7, STATUS, 1),
        wire.request(0, Command.READ, STATUS, 4000),
        wire.request(0, Command.WRITE, wire.address(Space.DATA), 3, b"ab"),
    ):
        assert exchange(port, frame) == ReplyStatus.MALFORMED


def test_random_bytes_and_random_commands_leave_the_gateware_able_to_train(port, cpu):
    random = np.random.default_rng(0)
    for seed in range(40):
        port.write(random.bytes(int(random.integers(1, 4000))))
        device = connect(port, first_wait=0.06)
        for space in random.permutation([*range(2, 16), Space.CONTROL]).tolist():
            with suppress(DeviceError):
                words = np.frombuffer(random.bytes(2 * int(random.integers(1, 40))), np.int16)
                # A snapshot of all 16,384 rows would only keep the simulator busy.
                words = words & 0xFF if space == Space.SNAPSHOT else words
                device.link.write(wire.address(space, int(random.integers(8))), words)
        job, weights = small_job(seed)
        np.testing.assert_array_equal(
            connect(port).train(job, weights, 0, 20), cpu.train(job, weights, 0, 20)
        )


class Babbler:
    """Answers with noise, or with well-framed nonsense under the right number."""

    def __init__(self, replies):
        self._replies, self._waiting = iter(replies), b""

    in_waiting = property(lambda self: len(self._waiting))

    def write(self, frame):
        number, word, _ = wire.REQUEST_HEADER.unpack_from(wire.unframe(frame[1:-1]))
        framed, noise = next(self._replies, (False, b""))
        count = word % (1 << wire.COUNT_BITS) * (word >> wire.COUNT_BITS == Command.READ)
        body = (
            wire.pack(wire.STATUS, {"magic": wire.MAGIC, "version": wire.VERSION})[:4] + noise * 200
        ).ljust(2 * count)
        self._waiting += (
            wire.frame(wire.REPLY_HEADER.pack(number, ReplyStatus.DONE) + body[: 2 * count])
            if framed
            else noise
        )

    def read(self, count):
        taken, self._waiting = self._waiting[:count], self._waiting[count:]
        return taken


@given(st.lists(st.tuples(st.booleans(), st.binary(max_size=80)), max_size=12))
def test_random_replies_give_a_clear_error(replies):
    with pytest.raises(DeviceError):
        connect(Babbler(replies), patience=0.01, first_wait=0.001).train(*small_job(2), 0, 20)


def test_a_bitstream_of_another_version(port, monkeypatch):
    monkeypatch.setattr(wire, "VERSION", wire.VERSION + 1)
    with pytest.raises(DeviceError, match=r"another version.*neuroplane flash"):
        connect(port)


def test_a_port_in_use(simulator, port):
    with pytest.raises(DeviceError, match="in use by another program"):
        open_device(simulator.port)


def test_a_port_that_is_silent_or_absent(cli):
    near, far = os.openpty()
    try:
        assert "does not answer" in cli.refusal("view", "example:iris", "--device", os.ttyname(far))
    finally:
        os.close(near)
        os.close(far)
    assert "no such port" in cli.refusal("view", "example:iris", "--device", "/dev/no-such-port")
    assert "does not answer" in cli.refusal("view", "example:iris", "--device", "loop://")


def test_a_pulled_cable(simulator, port):
    device = connect(port)
    threading.Timer(0.5, simulator._process.kill).start()
    with pytest.raises(DeviceError, match="broke"):
        device.train(*small_job(0), 0, 10**8)


class Swappable:
    def __init__(self, port):
        self.port = port

    def __getattr__(self, name):
        return getattr(self.port, name)


@pytest.mark.parametrize("moment", ["between runs", "during a run", "during the checkpoint"])
def test_a_board_that_is_reset(port, moment):
    """A second simulator, clear from power-up, takes the first one's place."""
    line, (job, weights) = Swappable(port), small_job(0)
    device = connect(line)
    weights = device.train(job, weights, 0, 5)
    with start_simulator() as other, closing(open_port(other.port)) as clear:
        done = 0

        def reset(steps):
            nonlocal done
            done += steps
            if moment == "during a run" or done == 5000:
                line.port = clear

        if moment == "between runs":
            line.port = clear
        with pytest.raises(DeviceError, match="has been reset"):
            device.train(job, weights, 5, 5005, reset)


def test_the_job_after_an_abandoned_run_starts_clean(port, cpu):
    def interrupt(steps):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        connect(port).train(*small_job(0), 0, 10**8, interrupt)
    job, weights = small_job(1)
    np.testing.assert_array_equal(
        connect(port).train(job, weights, 0, 99), cpu.train(job, weights, 0, 99)
    )
