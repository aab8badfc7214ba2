// The simulation has one clock, which stands for the output once the dividers are seen to give it.
module pll_model #(
    parameter FEEDBACK_PATH = "SIMPLE", DIVR = 0, DIVF = 0, DIVQ = 0, FILTER_RANGE = 0
) (
    input PACKAGEPIN, input RESETB, input BYPASS, output PLLOUTGLOBAL, output LOCK
);
  localparam real DETECTOR = 12e6 / (DIVR + 1), OSCILLATOR = DETECTOR * (DIVF + 1);
  initial begin
    if (FEEDBACK_PATH != "SIMPLE" || FILTER_RANGE != 1 || DETECTOR < 10e6 || DETECTOR >= 17e6)
      $fatal(1, "SB_PLL40_PAD: unsupported loop");
    if (OSCILLATOR < 533e6 || OSCILLATOR > 1066e6) $fatal(1, "SB_PLL40_PAD: out of range");
    if (OSCILLATOR / (1 << DIVQ) != `CLOCK_HZ) $fatal(1, "SB_PLL40_PAD: wrong frequency");
  end
  reg [7:0] settling = 0;
  always @(posedge PACKAGEPIN) settling <= !RESETB || BYPASS ? 0 : settling + !LOCK;
  assign {PLLOUTGLOBAL, LOCK} = {PACKAGEPIN, settling[7]};
endmodule
