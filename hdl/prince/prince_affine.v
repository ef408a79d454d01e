// An affine map on each of Nibbles nibbles, given by its table: the images of 0 to F, from the
// left. Only the nibbles set in Constants take the constant term, for it belongs in one share.
module prince_affine #(
  parameter [63:0]        Table     = 64'h0123456789ABCDEF,
  parameter integer       Nibbles   = 1,
  parameter [Nibbles-1:0] Constants = 1
) (
  input  wire [4*Nibbles-1:0] x_i,
  output wire [4*Nibbles-1:0] y_o
);
  genvar nibble, row;
  for (row = 0; row < 4; row = row + 1) begin : g_row
    localparam [0:0] Offset = Table[60+row];
    localparam [3:0] Taps   = {Table[28+row], Table[44+row], Table[52+row], Table[56+row]}
                            ^ {4{Offset}};

    for (nibble = 0; nibble < Nibbles; nibble = nibble + 1) begin : g_nibble
      assign y_o[4*nibble+row] = ^(x_i[4*nibble +: 4] & Taps) ^ (Offset & Constants[nibble]);
    end
  end
endmodule
