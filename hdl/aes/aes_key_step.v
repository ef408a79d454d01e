// One step of AES-128's key schedule, with four S-boxes. Combinational.
module aes_key_step (
  input  wire [127:0] key_i,
  input  wire [  7:0] rcon_i,
  output wire [127:0] key_o
);
  wire [31:0] rotated = {key_i[23:0], key_i[31:24]};
  wire [31:0] substituted;

  genvar n;
  for (n = 0; n < 4; n = n + 1) begin : g_byte
    aes_sbox u_sbox (.x_i(rotated[8*n +: 8]), .y_o(substituted[8*n +: 8]));
  end

  wire [31:0] word0 = key_i[127:96] ^ substituted ^ {rcon_i, 24'd0};
  wire [31:0] word1 = key_i[95:64] ^ word0;
  wire [31:0] word2 = key_i[63:32] ^ word1;

  assign key_o = {word0, word1, word2, key_i[31:0] ^ word2};
endmodule
