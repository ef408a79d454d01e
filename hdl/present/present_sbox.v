// The S-box of PRESENT and LED.
module present_sbox (
  input  wire [3:0] x_i,
  output wire [3:0] y_o
);
  localparam [63:0] Table = 64'hC56B90AD3EF84712;  // the image of 0 comes first

  assign y_o = Table[{~x_i, 2'b00} +: 4];
endmodule
