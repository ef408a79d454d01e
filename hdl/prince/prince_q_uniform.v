// The quadratic layer Q in three shares (3 -> 3). Output share i reads shares i and i + 1.
//
// Claim:      correct, first-order non-complete and uniform.
// Randomness: none.
// Latency:    combinational.
module prince_q_uniform (
  input  wire [11:0] x_sh_i,
  output wire [11:0] y_sh_o
);
  genvar i;
  for (i = 0; i < 3; i = i + 1) begin : g_share
    prince_q_term u_term (
      .own_i  (x_sh_i[4*i +: 4]),
      .other_i(x_sh_i[4*((i+1)%3)+1 +: 3]),
      .y_o    (y_sh_o[4*i +: 2])
    );
    assign y_sh_o[4*i+2 +: 2] = x_sh_i[4*i+2 +: 2];
  end
endmodule
