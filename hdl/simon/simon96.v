// SIMON 96/96 encryption, one round per cycle.
//
// Claim:      none; unprotected.
// Randomness: none.
// Latency:    52 cycles.
module simon96 (
  input  wire        clk_i,
  input  wire        rst_ni,
  input  wire        start_i,
  input  wire [95:0] key_i,
  input  wire [95:0] data_i,
  output reg  [95:0] data_o,
  output wire        done_o
);
  wire        load, step;
  wire [ 5:0] round;
  wire [47:0] round_key, x, y;

  round_counter #(.Rounds(52)) u_control (
    .clk_i(clk_i), .rst_ni(rst_ni), .start_i(start_i),
    .load_o(load), .round_o(round), .phase_o(step), .done_o(done_o)
  );

  simon_key_schedule u_key (
    .clk_i(clk_i), .load_i(load), .step_i(step), .round_i(round), .key_i(key_i),
    .round_key_o(round_key)
  );

  assign {x, y} = load ? data_i : data_o;

  wire [47:0] mixed = ({x[46:0], x[47]} & {x[39:0], x[47:40]}) ^ {x[45:0], x[47:46]};

  always @(posedge clk_i) if (step) data_o <= {y ^ mixed ^ round_key, x};
endmodule
