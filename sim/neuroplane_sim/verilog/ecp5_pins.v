// The ECP5's pin cells and PLL, as far as a board's top level uses them.
module IB (input I, output O);
  assign O = I;
endmodule

module OBZ (input I, input T, output O);
  assign O = T ? 1'bz : I;
endmodule

module BB (input I, input T, output O, inout B);
  assign B = T ? 1'bz : I;
  assign O = B;
endmodule

module OFS1P3DX (input SCLK, input SP, input CD, input D, output reg Q);
  always @(posedge SCLK) Q <= CD ? 0 : SP ? D : Q;
endmodule

module IFS1P3DX (input SCLK, input SP, input CD, input D, output Q);
  OFS1P3DX same (.*);
endmodule

module FD1S3AX #(parameter GSR = "ENABLED") (input CK, input D, output reg Q);
  always @(posedge CK) Q <= D;
endmodule

// The simulation has one clock, which stands for the output once the dividers are seen to give it.
module EHXPLLL #(
    parameter CLKI_DIV = 1, CLKFB_DIV = 1, CLKOP_DIV = 8, CLKOS_DIV = 8,
    parameter CLKOP_CPHASE = 0, CLKOS_CPHASE = 0,
    parameter FEEDBK_PATH = "CLKOP", CLKOP_ENABLE = "ENABLED", CLKOS_ENABLE = "DISABLED"
) (
    input CLKI, input CLKFB, input RST, input STDBY, output CLKOP, output CLKOS, output LOCK
);
  localparam real DETECTOR = `REFERENCE_HZ / CLKI_DIV, OSCILLATOR = DETECTOR * CLKFB_DIV * CLKOP_DIV;
  initial begin
    if (FEEDBK_PATH != "CLKOP" || CLKOP_ENABLE != "ENABLED" || CLKOS_ENABLE != "ENABLED")
      $fatal(1, "EHXPLLL: unsupported outputs");
    if (DETECTOR < 10e6 || OSCILLATOR < 400e6 || OSCILLATOR > 800e6)
      $fatal(1, "EHXPLLL: out of range");
    if (OSCILLATOR / CLKOS_DIV != `CLOCK_HZ) $fatal(1, "EHXPLLL: wrong frequency");
  end
  reg [7:0] settling = 0;
  always @(posedge CLKI) settling <= RST || STDBY ? 0 : settling + !LOCK;
  assign {CLKOP, CLKOS, LOCK} = {CLKI, CLKI, settling[7]};
endmodule
