// One round of the unkeyed Simeck box of sLiSCP-light-192.
module simeck_round (
  input  wire [47:0] data_i,
  input  wire        constant_i,
  output wire [47:0] data_o
);
  wire [23:0] u = data_i[47:24];
  wire [23:0] v = data_i[23:0];

  assign data_o = {v ^ (u & {u[18:0], u[23:19]}) ^ {u[22:0], u[23]} ^ {{23{1'b1}}, constant_i}, u};
endmodule
