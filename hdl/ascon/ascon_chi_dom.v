// The quadratic part of eight Ascon S-boxes on two shares, with domain-oriented ANDs.
//
//   x = reg(x_sh_i);   y[n] = reg(x[n] ^ x[n+2]) ^ dom(x[n+1] & x[n+2])
//
// The first register keeps the glitches of the affine layer before it, whose outputs have inputs
// in common, from the ANDs. It loads only on feed_i: while the state's words move up, one word's
// share 0 would follow its share 1 through the same AND.
//
// Claim:      first-order probing security with glitches and transitions.
// Assumes:    slices fed in succession are shared uniformly and independently.
// Randomness: 40 fresh bits in the cycle after the operands.
// Latency:    two cycles.
// Layout:     share i occupies [i*40 +: 40], a byte of each word, x0 on top.
module ascon_chi_dom (
  input  wire        clk_i,
  input  wire        feed_i,
  input  wire [79:0] x_sh_i,
  input  wire [39:0] rnd_i,
  output wire [79:0] y_sh_o
);
  wire [79:0] next_sh, second_sh, product_sh;

  genvar s;
  generate
    for (s = 0; s < 2; s = s + 1) begin : g_share
      reg [39:0] x_q, linear_q;

      assign next_sh[40*s +: 40]   = {x_q[31:0], x_q[39:32]};
      assign second_sh[40*s +: 40] = {x_q[23:0], x_q[39:24]};
      assign y_sh_o[40*s +: 40]    = linear_q ^ product_sh[40*s +: 40];

      always @(posedge clk_i) begin
        if (feed_i) x_q <= x_sh_i[40*s +: 40];
        linear_q <= x_q ^ second_sh[40*s +: 40];
      end
    end
  endgenerate

  dom_mul #(.Shares(2), .Width(40)) u_and (
    .clk_i(clk_i), .a_sh_i(next_sh), .b_sh_i(second_sh), .rnd_i(rnd_i), .z_sh_o(product_sh)
  );
endmodule
