// AES-128 encryption with the architecture of aes128_ti: one 8-bit S-box of five stages.
//
// Claim:      none; unprotected.
// Randomness: none.
// Latency:    175 cycles.
module aes128_pipelined (
  input  wire         clk_i,
  input  wire         rst_ni,
  input  wire         start_i,
  input  wire [127:0] key_i,
  input  wire [127:0] data_i,
  output wire [127:0] data_o,
  output wire         done_o
);
  wire       unused_load;
  wire [7:0] to_sbox, from_sbox;

  aes_serial_core u_core (
    .clk_i(clk_i), .rst_ni(rst_ni), .start_i(start_i), .key_i(key_i), .data_sh_i(data_i),
    .load_o(unused_load), .to_sbox_sh_o(to_sbox), .from_sbox_sh_i(from_sbox),
    .data_sh_o(data_o), .done_o(done_o)
  );

  aes_sbox_pipelined u_sbox (.clk_i(clk_i), .x_i(to_sbox), .y_o(from_sbox));
endmodule
