// An AND that folds both cross products into share 1, and survives flattening: z = a & b.
//
// Claim:      first-order probing security with glitches and transitions.
// Randomness: two fresh bits per cycle.
// Latency:    one cycle.
// Synthesis:  may be flattened; a register stands between each mask and its removal.
module flattened_and (
  input  wire       clk_i,
  input  wire [1:0] a_sh_i,
  input  wire [1:0] b_sh_i,
  input  wire [1:0] rnd_i,
  output wire [1:0] z_sh_o
);
  wire p01, p10;
  reg  p00_q, p01_q, p10_q, p11_q;

  refresh u_p01 (.x_i(a_sh_i[0] & b_sh_i[1]), .rnd_i(rnd_i[0]), .x_o(p01));
  refresh u_p10 (.x_i(a_sh_i[1] & b_sh_i[0]), .rnd_i(rnd_i[1]), .x_o(p10));

  always @(posedge clk_i) begin
    p00_q <= (a_sh_i[0] & b_sh_i[0]) ^ rnd_i[0] ^ rnd_i[1];
    p01_q <= p01;
    p10_q <= p10;
    p11_q <= a_sh_i[1] & b_sh_i[1];
  end

  assign z_sh_o = {p11_q ^ p01_q ^ p10_q, p00_q};
endmodule
