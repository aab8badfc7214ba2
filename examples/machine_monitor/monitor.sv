// Learns what is normal for one machine from its own readings, and then raises an alarm.
//
// A reading is one frame of scaled words. After a reset the monitor goes through three phases:
//   LEARN      the map learns, with a radius and a rate that fall in four stages
//   CALIBRATE  it only measures, to find how far from the map normal readings lie
//   WATCH      three readings in a row at twice that squared distance raise `alarm`
module monitor #(
    parameter ROWS_A_STAGE = 250,
    parameter CALIBRATING_ROWS = 250,
    // Codes from the exported README.md, with the first stage on the right.
    parameter [3:0][7:0] RATES = {8'd132, 8'd140, 8'd148, 8'd148},  // 0.25 down to 0.06
    parameter [3:0][15:0] RADII = {16'd32767, 16'd8192, 16'd2048, 16'd328}  // 5 down to 0.5
) (
    input clk,
    input rst,
    input [15:0] s_axis_tdata,
    input s_axis_tlast,
    input s_axis_tvalid,
    output s_axis_tready,
    output watching,
    output reg [31:0] squared_distance,
    output reg [31:0] worst_normal,
    output alarm
);
  localparam [2:0] CALIBRATE = 4, WATCH = 5, PREDICT_ROW = 0, LEARN_ROW = 1;
  reg [2:0] stage;
  reg [15:0] rows;
  reg [1:0] word, odd_rows;
  wire learning = stage < CALIBRATE;
  wire [31:0] answer;
  wire answer_valid, answer_ends, refused;

  neuroplane_core core (
      .clk,
      .rst,
      .s_axis_tdata,
      .s_axis_tuser(learning ? LEARN_ROW : PREDICT_ROW),
      .s_axis_tlast,
      .s_axis_tvalid,
      .s_axis_tready,
      .rate(RATES[stage[1:0]]),
      .radius(RADII[stage[1:0]]),
      .m_axis_tdata(answer),
      .m_axis_tuser(refused),
      .m_axis_tlast(answer_ends),
      .m_axis_tvalid(answer_valid),
      .m_axis_tready(1'b1),
      .loaded()
  );

  assign watching = stage == WATCH;
  assign alarm = odd_rows == 3;

  always @(posedge clk)
    if (rst) {stage, rows, word, odd_rows, worst_normal} <= 0;
    else if (answer_valid && !refused) begin
      // An answer is the winner's row and column, the squared distance, and the model's own flag.
      word <= word + 1;
      if (word == 2) squared_distance <= answer;
      if (answer_ends && watching) begin
        if (!alarm) odd_rows <= squared_distance / 2 > worst_normal ? odd_rows + 1 : 0;
      end else if (answer_ends) begin
        if (!learning && squared_distance > worst_normal) worst_normal <= squared_distance;
        rows <= rows + 1;
        if (rows == 16'(learning ? ROWS_A_STAGE - 1 : CALIBRATING_ROWS - 1)) begin
          rows  <= 0;
          stage <= stage + 1;
        end
      end
    end
endmodule
