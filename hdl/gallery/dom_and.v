// Two-share domain-oriented AND: z = a & b.
// Gross, Mangard and Korak, Domain-Oriented Masking.
//
// Claim:      first-order probing security with glitches and transitions.
// Assumes:    a and b are shared uniformly and independently.
// Randomness: one fresh bit per cycle.
// Latency:    one cycle.
module dom_and (
  input  wire       clk_i,
  input  wire [1:0] a_sh_i,
  input  wire [1:0] b_sh_i,
  input  wire       rnd_i,
  output wire [1:0] z_sh_o
);
  reg p00_q, p01_q, p10_q, p11_q;

  always @(posedge clk_i) begin
    p00_q <= a_sh_i[0] & b_sh_i[0];
    p01_q <= (a_sh_i[0] & b_sh_i[1]) ^ rnd_i;
    p10_q <= (a_sh_i[1] & b_sh_i[0]) ^ rnd_i;
    p11_q <= a_sh_i[1] & b_sh_i[1];
  end

  assign z_sh_o[0] = p00_q ^ p01_q;
  assign z_sh_o[1] = p11_q ^ p10_q;
endmodule
