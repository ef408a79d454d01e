// The AES S-box with two shares outside and three inside, in five stages. After Moradi et al.,
// "Pushing the Limits", and Bilgin et al., "A More Efficient AES Threshold Implementation".
//
//   1  {high, low} = to_tower(x), from two shares to three
//   2  d = high low ^ square_scale(high ^ low)
//   3  e = 1 / (d_high d_low ^ scale((d_high ^ d_low)^2))
//   4  v = {e d_low, e d_high}, which is 1 / d
//   5  z = {v low, v high}; y = from_tower(z) ^ 8'h63, back on two shares
//
// Claim:      PaperRefresh = 0: a first-order threshold implementation, in which each stage's
//             result is refreshed as a whole. PaperRefresh = 1: none. It spends the bits as
//             Diehl, Abdulgadir, Kaps and Gaj count them: 16 in stage 1, and 2 in each of the
//             twelve GF(2^2) multipliers.
// Randomness: 36 bits per cycle (8, 8, 4, 8 and 8 by stage), or 40 with PaperRefresh.
// Latency:    5 cycles; accepts a byte every cycle.
module aes_sbox_ti #(
  parameter integer PaperRefresh = 0
) (
  input  wire                                     clk_i,
  input  wire [                             15:0] x_sh_i,
  input  wire [(PaperRefresh != 0 ? 40 : 36)-1:0] rnd_i,
  output wire [                             15:0] y_sh_o
);
  `include "aes_tower.vh"

  // Sharings of zero that are added to the stages' results, and the multipliers' own bits.
  wire [23:0] zero1_sh, zero5_sh, mul_rnd;
  wire [11:0] zero2_sh, zero4_sh;
  wire [ 5:0] zero3_sh;

  if (PaperRefresh != 0) begin : g_paper
    assign zero1_sh = {rnd_i[15:8] ^ rnd_i[7:0], rnd_i[15:0]};
    assign {zero2_sh, zero3_sh, zero4_sh, zero5_sh} = 54'd0;
    assign mul_rnd  = rnd_i[39:16];
  end else begin : g_whole
    assign zero1_sh = {rnd_i[7:0], 8'd0, rnd_i[7:0]};
    assign zero2_sh = {rnd_i[15:12] ^ rnd_i[11:8], rnd_i[15:8]};
    assign zero3_sh = {rnd_i[19:18] ^ rnd_i[17:16], rnd_i[19:16]};
    assign zero4_sh = {rnd_i[27:24] ^ rnd_i[23:20], rnd_i[27:20]};
    assign zero5_sh = {8'd0, rnd_i[35:28], rnd_i[35:28]};
    assign mul_rnd  = 24'd0;
  end

  // The suffix is the stage that a register ends.
  reg  [11:0] high_sh_q1, high_sh_q2, high_sh_q3, high_sh_q4;
  reg  [11:0] low_sh_q1, low_sh_q2, low_sh_q3, low_sh_q4;
  reg  [ 5:0] d_high_sh_q2, d_high_sh_q3, d_low_sh_q2, d_low_sh_q3, e_sh_q3;
  reg  [11:0] v_sh_q4;
  reg  [23:0] z_sh_q5;
  wire [11:0] high_low_sh, z_high_sh, z_low_sh;
  wire [ 5:0] d_product_sh, v_high_sh, v_low_sh;

  aes_gf16_mul_ti #(.TwoBitRefresh(PaperRefresh)) u_stage2 (
    .a_sh_i(high_sh_q1), .b_sh_i(low_sh_q1), .rnd_i(mul_rnd[5:0]), .z_sh_o(high_low_sh)
  );
  aes_gf4_mul_ti #(.TwoBitRefresh(PaperRefresh)) u_stage3 (
    .a_sh_i(d_high_sh_q2), .b_sh_i(d_low_sh_q2), .rnd_i(mul_rnd[7:6]), .z_sh_o(d_product_sh)
  );
  aes_gf4_mul_ti #(.TwoBitRefresh(PaperRefresh)) u_stage4_high (
    .a_sh_i(e_sh_q3), .b_sh_i(d_low_sh_q3), .rnd_i(mul_rnd[9:8]), .z_sh_o(v_high_sh)
  );
  aes_gf4_mul_ti #(.TwoBitRefresh(PaperRefresh)) u_stage4_low (
    .a_sh_i(e_sh_q3), .b_sh_i(d_high_sh_q3), .rnd_i(mul_rnd[11:10]), .z_sh_o(v_low_sh)
  );
  aes_gf16_mul_ti #(.TwoBitRefresh(PaperRefresh)) u_stage5_high (
    .a_sh_i(v_sh_q4), .b_sh_i(low_sh_q4), .rnd_i(mul_rnd[17:12]), .z_sh_o(z_high_sh)
  );
  aes_gf16_mul_ti #(.TwoBitRefresh(PaperRefresh)) u_stage5_low (
    .a_sh_i(v_sh_q4), .b_sh_i(high_sh_q4), .rnd_i(mul_rnd[23:18]), .z_sh_o(z_low_sh)
  );

  wire [23:0] tower_sh = {8'd0, to_tower(x_sh_i[15:8]), to_tower(x_sh_i[7:0])};

  genvar i;
  for (i = 0; i < 3; i = i + 1) begin : g_share
    wire [3:0] d_linear = gf16_square_scale(high_sh_q1[4*i +: 4] ^ low_sh_q1[4*i +: 4]);
    wire [1:0] e_linear = gf4_scale(gf4_square(d_high_sh_q2[2*i +: 2] ^ d_low_sh_q2[2*i +: 2]));

    wire [7:0] tower = tower_sh[8*i +: 8] ^ zero1_sh[8*i +: 8];
    wire [3:0] d     = high_low_sh[4*i +: 4] ^ d_linear ^ zero2_sh[4*i +: 4];
    wire [1:0] e     = gf4_square(d_product_sh[2*i +: 2] ^ e_linear) ^ zero3_sh[2*i +: 2];
    wire [3:0] v     = {v_high_sh[2*i +: 2], v_low_sh[2*i +: 2]} ^ zero4_sh[4*i +: 4];
    wire [7:0] z     = {z_high_sh[4*i +: 4], z_low_sh[4*i +: 4]} ^ zero5_sh[8*i +: 8];

    always @(posedge clk_i) begin
      {high_sh_q1[4*i +: 4], low_sh_q1[4*i +: 4]}     <= tower;
      {d_high_sh_q2[2*i +: 2], d_low_sh_q2[2*i +: 2]} <= d;
      e_sh_q3[2*i +: 2] <= e;
      v_sh_q4[4*i +: 4] <= v;
      z_sh_q5[8*i +: 8] <= z;
    end
  end

  always @(posedge clk_i) begin
    {d_high_sh_q3, d_low_sh_q3}          <= {d_high_sh_q2, d_low_sh_q2};
    {high_sh_q2, high_sh_q3, high_sh_q4} <= {high_sh_q1, high_sh_q2, high_sh_q3};
    {low_sh_q2, low_sh_q3, low_sh_q4}    <= {low_sh_q1, low_sh_q2, low_sh_q3};
  end

  assign y_sh_o[7:0]  = from_tower(z_sh_q5[7:0] ^ z_sh_q5[23:16]) ^ 8'h63;
  assign y_sh_o[15:8] = from_tower(z_sh_q5[15:8]);
endmodule
