// LED-80 encryption, one round per cycle.
//
// Claim:      none; unprotected.
// Randomness: none.
// Latency:    48 cycles.
module led80 (
  input  wire        clk_i,
  input  wire        rst_ni,
  input  wire        start_i,
  input  wire [79:0] key_i,
  input  wire [63:0] data_i,
  output wire [63:0] data_o,
  output wire        done_o
);
  wire        load, step;
  wire [ 1:0] round;
  wire [ 3:0] unused_step_number;
  wire [63:0] addend, final_key, substituted, state_d;
  reg  [63:0] state_q;

  round_counter #(.Rounds(48)) u_control (
    .clk_i(clk_i), .rst_ni(rst_ni), .start_i(start_i),
    .load_o(load), .round_o({unused_step_number, round}), .phase_o(step), .done_o(done_o)
  );

  led_addend u_addend (
    .clk_i(clk_i), .load_i(load), .step_i(step), .round_i(round), .key_i(key_i),
    .addend_o(addend), .final_key_o(final_key)
  );

  wire [63:0] keyed = (load ? data_i : state_q) ^ addend;

  genvar n;
  for (n = 0; n < 16; n = n + 1) begin : g_nibble
    present_sbox u_sbox (.x_i(keyed[4*n +: 4]), .y_o(substituted[4*n +: 4]));
  end

  led_mix u_mix (.x_i(substituted), .y_o(state_d));

  always @(posedge clk_i) if (step) state_q <= state_d;

  assign data_o = state_q ^ final_key;
endmodule
