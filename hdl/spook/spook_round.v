// The S-box and L-box layers on one bundle, which Clyde and Shadow share. Row 0 is at the bottom.
module spook_round (
  input  wire [127:0] bundle_i,
  input  wire [3:0]   round_i,
  input  wire [1:0]   column_i,
  output wire [127:0] substituted_o,
  output wire [127:0] bundle_o
);
  wire [31:0]  x0, x1, x2, x3;
  wire [127:0] mixed, constant;

  assign {x3, x2, x1, x0} = bundle_i;

  wire [31:0] y1 = (x0 & x1) ^ x2;
  wire [31:0] y0 = (x0 & x3) ^ x1;
  wire [31:0] y3 = (y1 & x3) ^ x0;
  wire [31:0] y2 = (y0 & y1) ^ x3;

  spook_lbox u_low  (.rows_i({y1, y0}), .rows_o(mixed[63:0]));
  spook_lbox u_high (.rows_i({y3, y2}), .rows_o(mixed[127:64]));
  spook_constant u_constant (.round_i(round_i), .column_i(column_i), .bundle_o(constant));

  assign substituted_o = {y3, y2, y1, y0};
  assign bundle_o      = mixed ^ constant;
endmodule
