// AES-128 on several blocks under one key: a datapath of two rounds for each, one key schedule.
//
// Latency: busy for the five cycles after load_i; data_o then holds until the next load.
module aes_two_rounds #(
  parameter integer Paths = 2
) (
  input  wire                 clk_i,
  input  wire                 rst_ni,
  input  wire                 load_i,
  input  wire [127:0]         key_i,
  input  wire [128*Paths-1:0] data_i,
  output wire [128*Paths-1:0] data_o,
  output reg                  busy_o
);
  reg  [127:0] key_q;
  reg  [2:0]   step_q;
  wire [127:0] odd_key, even_key;
  wire [7:0]   odd_rcon, even_rcon;

  wire last = step_q == 3'd4;

  aes_rcon u_odd_rcon  (.round_i({step_q, 1'b0}), .rcon_o(odd_rcon));
  aes_rcon u_even_rcon (.round_i({step_q, 1'b1}), .rcon_o(even_rcon));
  aes_key_step u_odd_key  (.key_i(key_q), .rcon_i(odd_rcon), .key_o(odd_key));
  aes_key_step u_even_key (.key_i(odd_key), .rcon_i(even_rcon), .key_o(even_key));

  genvar p;
  generate
    for (p = 0; p < Paths; p = p + 1) begin : g_path
      reg  [127:0] state_q;
      wire [127:0] odd, even;

      aes_round u_odd  (.state_i(state_q), .last_i(1'b0), .state_o(odd));
      aes_round u_even (.state_i(odd ^ odd_key), .last_i(last), .state_o(even));

      always @(posedge clk_i)
        if (load_i) state_q <= data_i[128*p +: 128] ^ key_i;
        else if (busy_o) state_q <= even ^ even_key;

      assign data_o[128*p +: 128] = state_q;
    end
  endgenerate

  always @(posedge clk_i) begin
    if (load_i) {key_q, step_q, busy_o} <= {key_i, 3'd0, 1'b1};
    else if (busy_o && last) busy_o <= 1'b0;
    else if (busy_o) {key_q, step_q} <= {even_key, step_q + 3'd1};
    if (!rst_ni) busy_o <= 1'b0;
  end
endmodule
