// XORs a mask into one bit.
//
// A module of its own, so that synthesis keeps the mask where it is unless it flattens.
module refresh (
  input  wire x_i,
  input  wire rnd_i,
  output wire x_o
);
  assign x_o = x_i ^ rnd_i;
endmodule
