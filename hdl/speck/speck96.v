// SPECK 96/96 encryption, one round per cycle.
//
// Claim:      none; unprotected.
// Randomness: none.
// Latency:    28 cycles.
module speck96 (
  input  wire        clk_i,
  input  wire        rst_ni,
  input  wire        start_i,
  input  wire [95:0] key_i,
  input  wire [95:0] data_i,
  output reg  [95:0] data_o,
  output wire        done_o
);
  wire        load, step;
  wire [ 4:0] round;
  wire [47:0] round_key;
  wire [95:0] state_d;

  round_counter #(.Rounds(28)) u_control (
    .clk_i(clk_i), .rst_ni(rst_ni), .start_i(start_i),
    .load_o(load), .round_o(round), .phase_o(step), .done_o(done_o)
  );

  speck_key_schedule u_key (
    .clk_i(clk_i), .load_i(load), .step_i(step), .round_i(round), .key_i(key_i),
    .round_key_o(round_key)
  );

  speck_round u_round (
    .block_i(load ? data_i : data_o), .round_key_i(round_key), .block_o(state_d)
  );

  always @(posedge clk_i) if (step) data_o <= state_d;
endmodule
