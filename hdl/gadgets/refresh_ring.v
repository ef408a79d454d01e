// Ring refresh: share i takes the fresh words i and i + 1 (modulo Shares).
//
// Claim:      the result is a uniform sharing, independent of the one that came in.
//             Register it before shares are compressed or multiplied.
// Randomness: Shares*Width fresh bits. At first order refresh_sum does with one word less.
// Latency:    combinational.
// Layout:     share i occupies [i*Width +: Width].
module refresh_ring #(
  parameter integer Shares = 3,
  parameter integer Width  = 1
) (
  input  wire [Shares*Width-1:0] x_sh_i,
  input  wire [Shares*Width-1:0] rnd_i,
  output wire [Shares*Width-1:0] z_sh_o
);
  assign z_sh_o = x_sh_i ^ rnd_i ^ {rnd_i[Width-1:0], rnd_i[Shares*Width-1:Width]};
endmodule
