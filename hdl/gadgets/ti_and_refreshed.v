// Three-share bitwise AND, made uniform with one fresh bit m per bit: z = a & b.
// With T[i] the shares of ti_and, and t = m & (a[0] ^ b[0]):
//
//   z[0] = T[0] ^ t ^ m      z[1] = T[1] ^ m      z[2] = T[2] ^ t
//
// Claim:      correct, non-complete and uniform, also jointly with the shares of a ^ b,
//             but not jointly with those of a or of b.
// Randomness: Width fresh bits, in the same cycle as the operands.
// Latency:    combinational; register z before another nonlinear layer.
// Layout:     share i occupies [i*Width +: Width].
module ti_and_refreshed #(
  parameter integer Width = 1
) (
  input  wire [3*Width-1:0] a_sh_i,
  input  wire [3*Width-1:0] b_sh_i,
  input  wire [  Width-1:0] rnd_i,
  output wire [3*Width-1:0] z_sh_o
);
  genvar i;
  for (i = 0; i < 3; i = i + 1) begin : g_share
    ti_and_refreshed_share #(.Width(Width), .Index(i)) u_and (
      .a_i     (a_sh_i[i*Width +: Width]),
      .b_i     (b_sh_i[i*Width +: Width]),
      .a_next_i(a_sh_i[(i+1)%3*Width +: Width]),
      .b_next_i(b_sh_i[(i+1)%3*Width +: Width]),
      .rnd_i   (rnd_i),
      .z_o     (z_sh_o[i*Width +: Width])
    );
  end
endmodule
