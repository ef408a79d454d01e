// Two threshold ANDs in a row: z = a & b & c.
//
// Claim:      first-order probing security with glitches and transitions.
// Randomness: four fresh bits per cycle, two for each ring refresh.
// Latency:    two cycles, for which c is held.
module ti_and_chain (
  input  wire       clk_i,
  input  wire [2:0] a_sh_i,
  input  wire [2:0] b_sh_i,
  input  wire [2:0] c_sh_i,
  input  wire [3:0] rnd_i,
  output wire [2:0] z_sh_o
);
  wire [2:0] ab_sh, abc_sh;
  reg  [2:0] ab_q, abc_q;

  ti_product u_ab (.a_sh_i(a_sh_i), .b_sh_i(b_sh_i), .z_sh_o(ab_sh));
  ti_product u_abc (.a_sh_i(ab_q), .b_sh_i(c_sh_i), .z_sh_o(abc_sh));

  always @(posedge clk_i) begin
    ab_q  <= ab_sh ^ {^rnd_i[1:0], rnd_i[1:0]};
    abc_q <= abc_sh ^ {^rnd_i[3:2], rnd_i[3:2]};
  end

  assign z_sh_o = abc_q;
endmodule
