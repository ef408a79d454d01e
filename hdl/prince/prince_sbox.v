// PRINCE's S-box or its inverse, unprotected.
module prince_sbox #(
  parameter integer Inverse = 0
) (
  input  wire [3:0] x_i,
  output wire [3:0] y_o
);
  localparam [63:0] Table = Inverse != 0 ? 64'hB732FD89A6405EC1 : 64'hBF32AC916780E5D4;

  assign y_o = Table[{~x_i, 2'b00} +: 4];
endmodule
