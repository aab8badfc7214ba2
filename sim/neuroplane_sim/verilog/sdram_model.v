// A 32 MB SDR SDRAM that stops the simulation when a rule of its data sheet is broken.
// Times are the worst of the IS42S16160G-7, MT48LC16M16A2-6A and AS4C32M16SB-7, in picoseconds.
// Commands are active high here. A word is on `dq_out` only for the half cycle before the edge
// that it belongs to, which stands for the access time.
module sdram_model #(
    parameter longint PERIOD = 15873
) (
    input clk,
    input ras,
    input cas,
    input we,
    input [1:0] bank,
    input [12:0] address,
    input dqm,
    input [15:0] dq_in,
    input dq_oe,
    output [15:0] dq_out,
    output dq_driving
);
  localparam longint POWER_UP = 200_000_000, RP = 20_000, RCD = 20_000, WR = 20_000;
  localparam longint RAS = 44_000, RAS_MAX = 100_000_000, RC = 66_000, RRD = 15_000;
  localparam longint RFC = 70_000, REFRESH = 7_800_000, MRD = 2 * PERIOD;

  reg [15:0] words[0:(1<<24)-1];
  reg [12:0] row[0:3];
  reg [3:0] open = 4'hf;
  longint now = 0, refreshed = 0, mode_set = 0, any_activated = 0, refreshes = 0;
  longint activated[0:3], precharged[0:3], written[0:3];
  reg [1:0] reads = 0;
  reg [15:0] fetched, shown;
  assign dq_driving = reads[1];
  assign dq_out = clk ? ~shown : shown;

  task automatic require(input ok, input string rule);
    if (!ok) $fatal(1, "SDRAM: %s, at %0d ns", rule, now / 1000);
  endtask

  wire [2:0] command = {ras, cas, we};
  wire [23:0] place = {row[bank], bank, address[8:0]};
  always @(posedge clk) begin
    now = now + PERIOD;
    reads <= {reads[0], command == 3'b010};
    shown <= fetched;
    require(!(dq_oe && reads != 0), "both sides drive the data pins");
    require(mode_set == 0 || now - refreshed <= REFRESH, "a refresh is late");
    if (command != 0) begin
      require(now >= POWER_UP, "a command before the power-up time");
      require(now - refreshed >= RFC && now - mode_set >= MRD, "tRFC or tMRD");
    end
    case (command)
      3'b100: begin
        require(mode_set != 0 && !open[bank], "ACTIVATE without a mode, or of an open bank");
        require(now - precharged[bank] >= RP, "tRP before ACTIVATE");
        require(now - activated[bank] >= RC && now - any_activated >= RRD, "tRC or tRRD");
        open[bank] = 1;
        row[bank] = address;
        activated[bank] = now;
        any_activated = now;
      end
      3'b010, 3'b011: begin
        require(open[bank] && now - activated[bank] >= RCD, "a closed bank, or tRCD");
        require(!dqm && !address[10], "masks and automatic precharge are not modelled");
        if (we) begin
          require(dq_oe, "WRITE without data");
          words[place] = dq_in;
          written[bank] = now;
        end else fetched <= words[place];
      end
      3'b101:
      for (int each = 0; each < 4; each++)
        if (open[each] && (address[10] || each == bank)) begin
          require(now - activated[each] >= RAS && now - written[each] >= WR, "tRAS or tWR");
          require(mode_set == 0 || now - activated[each] <= RAS_MAX, "a row was open too long");
          open[each] = 0;
          precharged[each] = now;
        end
      3'b110, 3'b111: begin
        require(open == 0, "REFRESH or SET MODE with an open bank");
        for (int each = 0; each < 4; each++) require(now - precharged[each] >= RP, "tRP");
        if (we) begin
          require(refreshes >= 8, "the mode is set before eight refreshes");
          require(address == 13'h020 && bank == 0, "only CAS latency 2, burst 1 is modelled");
          require(PERIOD >= 10_000, "the clock is too fast for CAS latency 2");
          mode_set = now;
        end else begin
          refreshed = now;
          refreshes = refreshes + 1;
        end
      end
      3'b001: require(0, "BURST STOP is not modelled");
      default: ;
    endcase
  end
endmodule
