// The quadratic part of Ascon's S-boxes on two shares, with domain-oriented ANDs.
//
//   x = reg(x_sh_i);   y[n] = reg(x[n] ^ x[n+2]) ^ dom(x[n+1] & x[n+2])
//
// The first register keeps the glitches of the affine layer before it, whose outputs have inputs
// in common, from the ANDs. It loads only on feed_i: while the state's words move up, one word's
// share 0 would follow its share 1 through the same AND.
//
// Claim:      first-order probing security with glitches and transitions.
// Assumes:    slices fed in succession are shared uniformly and independently.
// Randomness: 5 * Sboxes fresh bits in the cycle after the operands.
// Latency:    two cycles.
// Layout:     share i occupies the i-th half, a slice of each word, x0 on top.
module ascon_chi_dom #(
  parameter integer Sboxes = 8
) (
  input  wire                 clk_i,
  input  wire                 feed_i,
  input  wire [10*Sboxes-1:0] x_sh_i,
  input  wire [5*Sboxes-1:0]  rnd_i,
  output wire [10*Sboxes-1:0] y_sh_o
);
  localparam integer Bits = 5 * Sboxes;

  wire [2*Bits-1:0] next_sh, second_sh, product_sh;

  genvar s;
  generate
    for (s = 0; s < 2; s = s + 1) begin : g_share
      reg [Bits-1:0] x_q, linear_q;

      assign next_sh[Bits*s +: Bits]   = {x_q[4*Sboxes-1:0], x_q[Bits-1:4*Sboxes]};
      assign second_sh[Bits*s +: Bits] = {x_q[3*Sboxes-1:0], x_q[Bits-1:3*Sboxes]};
      assign y_sh_o[Bits*s +: Bits]    = linear_q ^ product_sh[Bits*s +: Bits];

      always @(posedge clk_i) begin
        if (feed_i) x_q <= x_sh_i[Bits*s +: Bits];
        linear_q <= x_q ^ second_sh[Bits*s +: Bits];
      end
    end
  endgenerate

  dom_mul #(.Shares(2), .Width(Bits)) u_and (
    .clk_i(clk_i), .a_sh_i(next_sh), .b_sh_i(second_sh), .rnd_i(rnd_i), .z_sh_o(product_sh)
  );
endmodule
