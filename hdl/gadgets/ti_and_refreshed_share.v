// Output share Index of ti_and_refreshed, from input shares Index and Index + 1 (modulo 3).
module ti_and_refreshed_share #(
  parameter integer Width = 1,
  parameter integer Index = 0
) (
  input  wire [Width-1:0] a_i,
  input  wire [Width-1:0] b_i,
  input  wire [Width-1:0] a_next_i,
  input  wire [Width-1:0] b_next_i,
  input  wire [Width-1:0] rnd_i,
  output wire [Width-1:0] z_o
);
  // Input share 0 is output share 0's own and output share 2's next.
  wire [Width-1:0] gate = Index == 0 ? ~(a_i ^ b_i) :
                          Index == 1 ? {Width{1'b1}} : a_next_i ^ b_next_i;

  assign z_o = (a_i & (b_i ^ b_next_i)) ^ (a_next_i & b_i) ^ (rnd_i & gate);
endmodule
