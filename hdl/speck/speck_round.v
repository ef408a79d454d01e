// One round of SPECK 96/96, which is also one step of its key schedule. Combinational.
module speck_round (
  input  wire [95:0] block_i,
  input  wire [47:0] round_key_i,
  output wire [95:0] block_o
);
  wire [47:0] x = ({block_i[55:48], block_i[95:56]} + block_i[47:0]) ^ round_key_i;

  assign block_o = {x, {block_i[44:0], block_i[47:45]} ^ x};
endmodule
