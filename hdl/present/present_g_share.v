// One share of G, the quadratic permutation that PRESENT's S-box applies twice:
//
//   G(x) = {x3 ^ x2 x1 ^ x2 x0,  x0 ^ x3 x2,  x2,  x1 ^ x2 x0}
//
// Claim: non-complete: output share i reads input shares i and i + 1 (modulo 3). The three
//        instances permute the 4096 sharings, so they are uniform without fresh bits.
module present_g_share (
  input  wire [3:0] x_i,
  input  wire [3:0] x_next_i,
  output wire [3:0] y_o
);
  wire [2:0] products;

  ti_and_share #(.Width(3)) u_and (
    .a_i     ({x_i[2], x_i[3], x_i[2]}),
    .b_i     ({x_i[1] ^ x_i[0], x_i[2], x_i[0]}),
    .a_next_i({x_next_i[2], x_next_i[3], x_next_i[2]}),
    .b_next_i({x_next_i[1] ^ x_next_i[0], x_next_i[2], x_next_i[0]}),
    .z_o     (products)
  );

  assign y_o = {x_i[3] ^ products[2], x_i[0] ^ products[1], x_i[2], x_i[1] ^ products[0]};
endmodule
