"""Verilog models of the ECP5's DP16KD, MULT18X18D and CCU2C.

They cover only the modes that the design uses, and stop the simulation on any other.
"""


def _names(prefix: str, count: int) -> str:
    """A primitive has one port for each bit. Highest first, so the list also concatenates."""
    return ", ".join(f"{prefix}{bit}" for bit in reversed(range(count)))


def _ram_ports(port: str) -> str:
    return (
        f"input CLK{port}, CE{port}, OCE{port}, RST{port}, WE{port}, {_names(f'CS{port}', 3)},\n"
        f"  input {_names(f'AD{port}', 14)}, {_names(f'DI{port}', 18)},\n"
        f"  output {_names(f'DO{port}', 18)}"
    )


_RAM = f"""
module DP16KD #(
  parameter DATA_WIDTH_A = 18, DATA_WIDTH_B = 18,
  parameter REGMODE_A = "NOREG", REGMODE_B = "NOREG",
  parameter WRITEMODE_A = "NORMAL", WRITEMODE_B = "NORMAL",
  parameter CSDECODE_A = "0b000", CSDECODE_B = "0b000", GSR = "ENABLED"
) (
  {_ram_ports("A")},
  {_ram_ports("B")}
);
  localparam WIDTH = DATA_WIDTH_A;
  localparam SPARE = WIDTH == 18 ? 4 : 3;
  initial begin
    if (DATA_WIDTH_B != WIDTH || (WIDTH != 18 && WIDTH != 9))
      $fatal(1, "DP16KD: unsupported widths");
    if (REGMODE_A != "OUTREG" || REGMODE_B != "OUTREG")
      $fatal(1, "DP16KD: the design's timing needs the output registers");
    if (WRITEMODE_A != "NORMAL" || WRITEMODE_B != "NORMAL")
      $fatal(1, "DP16KD: other write modes lower the highest clock");
    if (CSDECODE_A != "0b000" || CSDECODE_B != "0b000")
      $fatal(1, "DP16KD: unsupported chip select");
  end

  wire [13:0] pins_a = {{{_names("ADA", 14)}}}, pins_b = {{{_names("ADB", 14)}}};
  wire [13-SPARE:0] address_a = pins_a[13:SPARE], address_b = pins_b[13:SPARE];
  wire [17:0] written = {{{_names("DIA", 18)}}};
  // At full width, the two lowest address pins enable a write's two 9-bit bytes.
  wire [17:0] enabled = WIDTH == 18 ? {{{{9{{ADA1}}}}, {{9{{ADA0}}}}}} : (1 << WIDTH) - 1;
  reg [17:0] words[0:(1<<(14-SPARE))-1];
  reg [17:0] latch_a, latch_b, out_a, out_b;
  assign {{{_names("DOA", 18)}}} = out_a;
  assign {{{_names("DOB", 18)}}} = out_b;

  always @(posedge CLKA) begin
    if (!(CEA && CEB && OCEA && OCEB) || RSTA || RSTB || WEB || CLKB !== CLKA
        || {{{_names("CSA", 3)}, {_names("CSB", 3)}}} != 0)
      $fatal(1, "DP16KD: unsupported use of a control pin");
    if (WEA) words[address_a] <= words[address_a] & ~enabled | written & enabled;
    else latch_a <= words[address_a];
    // The data sheet leaves a read undefined while the other port writes the same word.
    latch_b <= WEA && address_a == address_b ? $random : words[address_b];
    out_a <= latch_a;
    out_b <= latch_b;
  end
endmodule
"""

_MULTIPLIER = f"""
module MULT18X18D #(
  parameter REG_INPUTA_CLK = "NONE", REG_INPUTB_CLK = "NONE",
  parameter REG_PIPELINE_CLK = "NONE", REG_OUTPUT_CLK = "NONE", GSR = "ENABLED"
) (
  input CLK0, CE0, RST0, SIGNEDA, SIGNEDB, SOURCEA, SOURCEB,
  input {_names("A", 18)}, {_names("B", 18)},
  output {_names("P", 36)}
);
  initial
    if (REG_INPUTA_CLK != "CLK0" || REG_INPUTB_CLK != "CLK0" || REG_OUTPUT_CLK != "CLK0"
        || REG_PIPELINE_CLK != "NONE")
      $fatal(1, "MULT18X18D: the design needs the input and output registers, and no others");

  reg signed [17:0] a, b;
  reg signed [35:0] p;
  assign {{{_names("P", 36)}}} = p;
  always @(posedge CLK0) begin
    if (!(CE0 && SIGNEDA && SIGNEDB) || RST0 || SOURCEA || SOURCEB)
      $fatal(1, "MULT18X18D: unsupported use of a control pin");
    a <= {{{_names("A", 18)}}};
    b <= {{{_names("B", 18)}}};
    p <= a * b;
  end
endmodule
"""

_CARRY = """
module CCU2C #(
  parameter [15:0] INIT0 = 0, INIT1 = 0,
  parameter INJECT1_0 = "YES", INJECT1_1 = "YES"
) (
  input CIN, A0, B0, C0, D0, A1, B1, C1, D1,
  output S0, S1, COUT
);
  initial
    if (INJECT1_0 != "NO" || INJECT1_1 != "NO") $fatal(1, "CCU2C: unsupported injection");

  wire first = INIT0[{D0, C0, B0, A0}], second = INIT1[{D1, C1, B1, A1}];
  wire between = first ? CIN : INIT0[{2'b0, B0, A0}];
  assign {S1, S0} = {second ^ between, first ^ CIN};
  assign COUT = second ? between : INIT1[{2'b0, B1, A1}];
endmodule
"""

ECP5_MODELS = _RAM + _MULTIPLIER + _CARRY
