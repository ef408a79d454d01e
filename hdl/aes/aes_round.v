// SubBytes, ShiftRows and, unless last_i, MixColumns; the caller adds the round key.
// Byte n is state_i[127-8*n -: 8], in row n % 4 and column n / 4. Combinational.
module aes_round (
  input  wire [127:0] state_i,
  input  wire         last_i,
  output wire [127:0] state_o
);
  wire [127:0] shifted, mixed;

  genvar n;
  for (n = 0; n < 16; n = n + 1) begin : g_byte
    aes_sbox u_sbox (.x_i(state_i[127-8*(5*n%16) -: 8]), .y_o(shifted[127-8*n -: 8]));
  end
  for (n = 0; n < 4; n = n + 1) begin : g_column
    aes_mix_column u_mix (.x_i(shifted[32*n +: 32]), .y_o(mixed[32*n +: 32]));
  end

  assign state_o = last_i ? shifted : mixed;
endmodule
