// A RAM of any size, with the timing of neuroplane_hdl.primitives.Ram.
module model_ram #(
    parameter WIDTH = 16,
    parameter ADDRESS_BITS = 10
) (
    input clk,
    input [ADDRESS_BITS-1:0] address,
    input write,
    input [WIDTH-1:0] write_data,
    output reg [WIDTH-1:0] data,
    input [ADDRESS_BITS-1:0] read_address,
    output reg [WIDTH-1:0] read_data
);
  reg [WIDTH-1:0] words[0:(1<<ADDRESS_BITS)-1];
  reg [WIDTH-1:0] first, second;
  always @(posedge clk) begin
    data <= first;
    read_data <= second;
    first <= words[address];
    second <= words[read_address];
    // Only this block reads the words, so a blocking write is safe, and it simulates faster.
    if (write) words[address] = write_data;
  end
endmodule
