// A PicoRV32 with 256 kB of RAM that never waits, a console, and a Neuroplane core on Wishbone.
module soc;
  reg clk = 0;
  reg [2:0] starting = '1;
  wire rst = starting[0];
  always #5 clk = ~clk;
  always @(posedge clk) starting <= starting >> 1;

  wire trap, valid, early_write, ack;
  wire [31:0] address, written, early_address, early_written, from_core;
  wire [3:0] strobes, early_strobes;
  reg [31:0] ram[0:65535], from_ram;
  wire to_core = address[31:28] == 4'h4, to_console = address[31:28] == 4'h1;

  picorv32 #(
      .ENABLE_FAST_MUL(1),
      .ENABLE_DIV(1),
      .BARREL_SHIFTER(1),
      .STACKADDR(32'h40000)
  ) cpu (
      .clk,
      .resetn(!rst),
      .trap,
      .mem_valid(valid),
      .mem_ready(!to_core || ack),
      .mem_addr(address),
      .mem_wdata(written),
      .mem_wstrb(strobes),
      .mem_rdata(to_core ? from_core : from_ram),
      .mem_la_write(early_write),
      .mem_la_addr(early_address),
      .mem_la_wdata(early_written),
      .mem_la_wstrb(early_strobes)
  );

  neuroplane_core core (
      .clk,
      .rst,
      .wb_cyc_i(valid && to_core),
      .wb_stb_i(valid && to_core),
      .wb_we_i(|strobes),
      .wb_adr_i(address[4:2]),
      .wb_dat_i(written),
      .wb_dat_o(from_core),
      .wb_ack_o(ack),
      .irq()
  );

  reg [7:0] bytes[0:262143];
  initial begin
    $readmemh("program.hex", bytes);
    foreach (ram[n]) ram[n] = {bytes[4*n+3], bytes[4*n+2], bytes[4*n+1], bytes[4*n]};
  end

  always @(posedge clk) begin
    from_ram <= ram[early_address[17:2]];
    for (int n = 0; n < 4; n++)
      if (early_write && early_address[31:28] == 0 && early_strobes[n])
        ram[early_address[17:2]][8*n+:8] <= early_written[8*n+:8];
    if (valid && to_console && address[2]) $write(" %0d", $signed(written));
    else if (valid && to_console) $write("%c", written[7:0]);
    if (trap && !rst) $finish;
  end
endmodule
