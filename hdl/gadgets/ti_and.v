// Three-share bitwise AND: z = a & b.
//
// Claim:      correct and non-complete, but not uniform. Before z meets another nonlinear
//             layer, XOR it into an independent sharing or refresh it, and register it.
// Randomness: none.
// Latency:    combinational.
// Layout:     share i occupies [i*Width +: Width].
module ti_and #(
  parameter integer Width = 1
) (
  input  wire [3*Width-1:0] a_sh_i,
  input  wire [3*Width-1:0] b_sh_i,
  output wire [3*Width-1:0] z_sh_o
);
  genvar i;
  for (i = 0; i < 3; i = i + 1) begin : g_share
    ti_and_share #(.Width(Width)) u_and (
      .a_i     (a_sh_i[i*Width +: Width]),
      .b_i     (b_sh_i[i*Width +: Width]),
      .a_next_i(a_sh_i[(i+1)%3*Width +: Width]),
      .b_next_i(b_sh_i[(i+1)%3*Width +: Width]),
      .z_o     (z_sh_o[i*Width +: Width])
    );
  end
endmodule
