// SPECK 96/96 encryption with the architecture of speck96_ti, eight cycles per round.
//
// Claim:      none; unprotected.
// Randomness: none.
// Latency:    224 cycles.
module speck96_multicycle (
  input  wire        clk_i,
  input  wire        rst_ni,
  input  wire        start_i,
  input  wire [95:0] key_i,
  input  wire [95:0] data_i,
  output wire [95:0] data_o,
  output wire        done_o
);
  wire unused_load;

  speck_kogge_stone_core #(.Shares(1)) u_core (
    .clk_i(clk_i), .rst_ni(rst_ni), .start_i(start_i), .key_i(key_i), .data_sh_i(data_i),
    .rnd_i(93'd0), .load_o(unused_load), .data_sh_o(data_o), .done_o(done_o)
  );
endmodule
