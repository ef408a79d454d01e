// TWINE's S-box.
module twine_sbox (
  input  wire [3:0] x_i,
  output wire [3:0] y_o
);
  localparam [63:0] Table = 64'hC0FA2B9583D71E64;  // the image of 0 comes first

  assign y_o = Table[{~x_i, 2'b00} +: 4];
endmodule
