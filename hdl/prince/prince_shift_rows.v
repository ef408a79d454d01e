// PRINCE's ShiftRows or its inverse. Wiring only; nibble 0 is the most significant.
module prince_shift_rows #(
  parameter integer Inverse = 0
) (
  input  wire [63:0] x_i,
  output wire [63:0] y_o
);
  localparam integer Stride = Inverse != 0 ? 13 : 5;

  genvar nibble;
  for (nibble = 0; nibble < 16; nibble = nibble + 1) begin : g_nibble
    assign y_o[63-4*nibble -: 4] = x_i[63-4*(Stride*nibble%16) -: 4];
  end
endmodule
