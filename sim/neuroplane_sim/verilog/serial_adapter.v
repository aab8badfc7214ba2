// The USB serial chip at the other end of a board's UART pins. A bit lasts BIT_CYCLES / 1000
// cycles, so that its baud rate can be a little off.
module serial_adapter #(
    parameter BIT_CYCLES = 12000
) (
    input clk,
    input [7:0] to_send,
    input send,
    output reg [7:0] received,
    output reg has_received,
    output to_board,
    input from_board
);
  reg [7:0] queue[0:65535];
  reg [15:0] head = 0, tail = 0;
  reg [9:0] sending = 10'h3ff;
  int send_time = 0, send_bits = 0, receive_time = 0, receive_bits = 0;
  // Silent at first, as a host is while the board starts up.
  int start_up = 4000;
  assign to_board = sending[0];

  always @(posedge clk) begin
    if (start_up > 0) start_up = start_up - 1;
    if (send) begin
      queue[head] = to_send;
      head = head + 1;
    end
    if (send_bits > 0) begin
      send_time = send_time + 1000;
      if (send_time >= BIT_CYCLES) begin
        send_time = send_time - BIT_CYCLES;
        send_bits = send_bits - 1;
        sending <= {1'b1, sending[9:1]};
      end
    end
    if (send_bits == 0 && head != tail && start_up == 0) begin
      sending <= {1'b1, queue[tail], 1'b0};
      tail = tail + 1;
      send_bits = 10;
    end

    has_received <= 0;
    if (receive_bits == 0) begin
      if (!from_board && start_up == 0) begin
        receive_bits = 10;
        receive_time = BIT_CYCLES / 2 + 500;
      end
    end else begin
      receive_time = receive_time + 1000;
      if (receive_time >= BIT_CYCLES) begin
        receive_time = receive_time - BIT_CYCLES;
        receive_bits = receive_bits - 1;
        if (receive_bits > 0) received <= {from_board, received[7:1]};
        else has_received <= from_board;
      end
    end
  end
endmodule
