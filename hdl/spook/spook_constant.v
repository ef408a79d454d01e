// A round constant of Clyde and Shadow, spread over one column of a bundle.
module spook_constant (
  input  wire [3:0]   round_i,
  input  wire [1:0]   column_i,
  output wire [127:0] bundle_o
);
  localparam [63:0] Constants = 64'h0000_e7a5_bc63_8421;  // round 0 at the bottom

  wire [3:0] constant = Constants[4*round_i +: 4];

  genvar row;
  generate
    for (row = 0; row < 4; row = row + 1) begin : g_row
      assign bundle_o[32*row +: 32] = {28'd0, {3'd0, constant[row]} << column_i};
    end
  endgenerate
endmodule
