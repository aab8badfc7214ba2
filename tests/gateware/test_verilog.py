"""The Verilog that is written passes Verilator's lint, and computes what Amaranth does."""

import operator
import random
import subprocess

import pytest
from amaranth.hdl import Cat, Module, signed, unsigned
from amaranth.lib import wiring
from amaranth.sim import Simulator

from neuroplane_hdl.core import Core
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.verilog import convert
from neuroplane_sim.models import ModelPrimitives
from neuroplane_sim.top import model_text

pytestmark = pytest.mark.usefixtures("verilator")


def verilate(folder, text, *options):
    (folder / "top.sv").write_text(text)
    result = subprocess.run(["verilator", *options, "top.sv"], cwd=folder, capture_output=True)
    assert not result.returncode and b"%" not in result.stderr, result.stderr.decode()


@pytest.mark.parametrize(
    "geometry",
    [Geometry(tiles=2, lanes=5), Geometry(tiles=1, lanes=4, data_words=3000, compact=True)],
    ids=["fused", "compact"],
)
def test_the_core_has_no_warning_and_no_waiver(geometry, tmp_path):
    text = convert(Core(geometry, ModelPrimitives()), "top") + model_text("model_ram")
    assert "lint_off" not in text
    verilate(tmp_path, text, "--lint-only")


class Operators(wiring.Component):
    """Every operator, on every pair of two widths and two signs."""

    def __init__(self):
        super().__init__({"given": wiring.In(16), "results": wiring.Out(1200)})

    def elaborate(self, platform):
        shapes = zip((0, 3, 6, 11), (unsigned(3), signed(3), unsigned(5), signed(5)), strict=True)
        bits = [(self.given[low : low + shape.width], shape.signed) for low, shape in shapes]
        values = [each.as_signed() if is_signed else each for each, is_signed in bits]
        names = ("add", "sub", "mul", "and_", "xor", "eq", "ne", "lt", "le", "ge")
        results = [getattr(operator, n)(a, b) for n in names for a in values for b in values[::-1]]
        amount = values[0]
        for value in values:
            results += [-value, ~value, value == 0, value <= 7, value - 2, value == 2]
            results += [value << amount, value >> amount, value.bit_select(amount, 2)]
        assert len(Cat(results)) <= len(self.results)
        m = Module()
        m.d.comb += self.results.eq(Cat(results))
        return m


def test_explicit_widths_change_no_result(tmp_path):
    design, expected = Operators(), {}

    async def sample(context):
        for given in [0, 0xFFFF, *random.Random(0).sample(range(1 << 16), 100)]:
            context.set(design.given, given)
            expected[given] = context.get(design.results)

    simulator = Simulator(design)
    simulator.add_testbench(sample)
    simulator.run()
    checks = "".join(
        f'given = {given}; #1 if (results != 1200\'h{results:x}) $fatal(1, "{given}");\n'
        for given, results in expected.items()
    )
    bench = f"""module top; reg [15:0] given; wire [1199:0] results; operators all (.*);
      initial begin {checks} $display("equal"); $finish; end endmodule\n"""
    quick = ("-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0", "-Wno-CMPCONST")
    verilate(tmp_path, bench + convert(Operators(), "operators"), "--binary", *quick)
    assert b"equal" in subprocess.check_output(tmp_path / "obj_dir" / "Vtop")
