// AES-128 encryption, one round per cycle, with twenty S-boxes.
//
// Claim:      none; unprotected.
// Randomness: none.
// Latency:    10 cycles.
module aes128 (
  input  wire         clk_i,
  input  wire         rst_ni,
  input  wire         start_i,
  input  wire [127:0] key_i,
  input  wire [127:0] data_i,
  output reg  [127:0] data_o,
  output wire         done_o
);
  wire         load, step;
  wire [  3:0] round;
  wire [  7:0] rcon;
  wire [127:0] mixed, key_d;
  reg  [127:0] key_q;

  round_counter #(.Rounds(10)) u_control (
    .clk_i(clk_i), .rst_ni(rst_ni), .start_i(start_i),
    .load_o(load), .round_o(round), .phase_o(step), .done_o(done_o)
  );

  aes_rcon u_rcon (.round_i(round), .rcon_o(rcon));
  aes_key_step u_key (.key_i(load ? key_i : key_q), .rcon_i(rcon), .key_o(key_d));
  aes_round u_round (
    .state_i(load ? data_i ^ key_i : data_o), .last_i(round == 4'd9), .state_o(mixed)
  );

  always @(posedge clk_i) begin
    if (step) begin
      key_q  <= key_d;
      data_o <= mixed ^ key_d;
    end
  end
endmodule
