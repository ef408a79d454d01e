// One output share of the three-share AND, from input shares i and i + 1 (modulo 3).
// Nikova, Rechberger and Rijmen, "Threshold Implementations Against Side-Channel Attacks
// and Glitches".
//
//   z = a & b ^ a & b_next ^ a_next & b
//
// Claim:      non-complete. The three results together are not a uniform sharing.
// Randomness: none.
// Latency:    combinational.
module ti_and_share #(
  parameter integer Width = 1
) (
  input  wire [Width-1:0] a_i,
  input  wire [Width-1:0] b_i,
  input  wire [Width-1:0] a_next_i,
  input  wire [Width-1:0] b_next_i,
  output wire [Width-1:0] z_o
);
  assign z_o = (a_i & (b_i ^ b_next_i)) ^ (a_next_i & b_i);
endmodule
