// TWINE's nibble permutation, or its inverse. Wires only.
module twine_shuffle #(
  parameter integer Inverse = 0
) (
  input  wire [63:0] x_i,
  output wire [63:0] y_o
);
  localparam [63:0] Destinations = 64'h50147C38D692FABE;  // nibbles count from the left

  genvar n;
  for (n = 0; n < 16; n = n + 1) begin : g_nibble
    localparam integer From = 60 - 4 * n;
    localparam integer To   = 60 - 4 * Destinations[From +: 4];

    assign y_o[(Inverse != 0 ? From : To) +: 4] = x_i[(Inverse != 0 ? To : From) +: 4];
  end
endmodule
