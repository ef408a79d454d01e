// SPECK 96/96's key schedule, on the fly and unmasked.
module speck_key_schedule #(
  parameter integer OneCycleRounds = 1  // so the load cycle is also a step
) (
  input  wire        clk_i,
  input  wire        load_i,
  input  wire        step_i,   // move on to the next round key
  input  wire [ 4:0] round_i,  // from 0
  input  wire [95:0] key_i,
  output wire [47:0] round_key_o
);
  reg  [95:0] key_q;
  wire [95:0] key = OneCycleRounds != 0 && load_i ? key_i : key_q;
  wire [95:0] stepped;

  speck_round u_step (.block_i(key), .round_key_i({43'd0, round_i}), .block_o(stepped));

  always @(posedge clk_i) begin
    if (OneCycleRounds == 0 && load_i) key_q <= key_i;
    else if (step_i) key_q <= stepped;
  end

  assign round_key_o = key[47:0];
endmodule
