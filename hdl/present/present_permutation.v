// PRESENT's bit permutation: bit i moves to 16*i modulo 63. Wires only.
module present_permutation (
  input  wire [63:0] x_i,
  output wire [63:0] y_o
);
  genvar i;
  for (i = 0; i < 64; i = i + 1) begin : g_bit
    assign y_o[i%4*16 + i/4] = x_i[i];
  end
endmodule
