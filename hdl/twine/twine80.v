// TWINE-80 encryption, one round per cycle.
//
// Claim:      none; unprotected.
// Randomness: none.
// Latency:    36 cycles.
module twine80 (
  input  wire        clk_i,
  input  wire        rst_ni,
  input  wire        start_i,
  input  wire [79:0] key_i,
  input  wire [63:0] data_i,
  output wire [63:0] data_o,
  output wire        done_o
);
  wire        load, step;
  wire [ 5:0] unused_round;
  wire [31:0] round_key;
  wire [63:0] mixed, state_d;
  reg  [63:0] state_q;

  round_counter #(.Rounds(36)) u_control (
    .clk_i(clk_i), .rst_ni(rst_ni), .start_i(start_i),
    .load_o(load), .round_o(unused_round), .phase_o(step), .done_o(done_o)
  );

  twine_key_schedule u_key (
    .clk_i(clk_i), .load_i(load), .step_i(step), .key_i(key_i), .round_key_o(round_key)
  );

  wire [63:0] state = load ? data_i : state_q;

  genvar n;
  for (n = 0; n < 8; n = n + 1) begin : g_pair
    wire [3:0] left = state[8*n+4 +: 4];
    wire [3:0] substituted;

    twine_sbox u_sbox (.x_i(left ^ round_key[4*n +: 4]), .y_o(substituted));
    assign mixed[8*n +: 8] = {left, state[8*n +: 4] ^ substituted};
  end

  twine_shuffle u_shuffle (.x_i(mixed), .y_o(state_d));

  always @(posedge clk_i) if (step) state_q <= state_d;

  // The last round has no permutation.
  twine_shuffle #(.Inverse(1)) u_output (.x_i(state_q), .y_o(data_o));
endmodule
