// Three-share product in the GF(2^4) of aes_tower.vh, from three aes_gf4_mul_ti.
//
// Claim:      correct and non-complete; not uniform.
// Randomness: 6 bits with TwoBitRefresh, else none.
// Latency:    combinational.
module aes_gf16_mul_ti #(
  parameter integer TwoBitRefresh = 0
) (
  input  wire [11:0] a_sh_i,
  input  wire [11:0] b_sh_i,
  input  wire [ 5:0] rnd_i,
  output wire [11:0] z_sh_o
);
  `include "aes_tower.vh"

  // Three sharings each: of the low halves, of the high halves, and of their sums.
  wire [17:0] a_sh, b_sh, products_sh;

  genvar m, i;
  for (m = 0; m < 3; m = m + 1) begin : g_product
    aes_gf4_mul_ti #(.TwoBitRefresh(TwoBitRefresh)) u_mul (
      .a_sh_i(a_sh[6*m +: 6]), .b_sh_i(b_sh[6*m +: 6]), .rnd_i(rnd_i[2*m +: 2]),
      .z_sh_o(products_sh[6*m +: 6])
    );
  end

  for (i = 0; i < 3; i = i + 1) begin : g_share
    wire [3:0] a      = a_sh_i[4*i +: 4];
    wire [3:0] b      = b_sh_i[4*i +: 4];
    wire [1:0] common = gf4_scale(products_sh[12+2*i +: 2]);

    assign {a_sh[12+2*i +: 2], a_sh[6+2*i +: 2], a_sh[2*i +: 2]} = {a[3:2] ^ a[1:0], a};
    assign {b_sh[12+2*i +: 2], b_sh[6+2*i +: 2], b_sh[2*i +: 2]} = {b[3:2] ^ b[1:0], b};
    assign z_sh_o[4*i +: 4] = {products_sh[6+2*i +: 2], products_sh[2*i +: 2]} ^ {2{common}};
  end
endmodule
