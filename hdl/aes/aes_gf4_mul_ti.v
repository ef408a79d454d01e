// Three-share product in the GF(2^2) of aes_tower.vh, from three shared ANDs.
//
// Claim:      correct and non-complete; not uniform, with or without TwoBitRefresh.
// Randomness: with TwoBitRefresh, one bit for each output bit's own AND; else none.
// Latency:    combinational.
module aes_gf4_mul_ti #(
  parameter integer TwoBitRefresh = 0
) (
  input  wire [5:0] a_sh_i,
  input  wire [5:0] b_sh_i,
  input  wire [1:0] rnd_i,
  output wire [5:0] z_sh_o
);
  wire [5:0] own_sh;
  wire [2:0] a_sum_sh, b_sum_sh, common_sh;

  if (TwoBitRefresh != 0) begin : g_refreshed
    ti_and_refreshed #(.Width(2)) u_own (
      .a_sh_i(a_sh_i), .b_sh_i(b_sh_i), .rnd_i(rnd_i), .z_sh_o(own_sh)
    );
  end else begin : g_plain
    wire unused_rnd = ^rnd_i;

    ti_and #(.Width(2)) u_own (.a_sh_i(a_sh_i), .b_sh_i(b_sh_i), .z_sh_o(own_sh));
  end

  ti_and u_common (.a_sh_i(a_sum_sh), .b_sh_i(b_sum_sh), .z_sh_o(common_sh));

  genvar i;
  for (i = 0; i < 3; i = i + 1) begin : g_share
    assign a_sum_sh[i]      = ^a_sh_i[2*i +: 2];
    assign b_sum_sh[i]      = ^b_sh_i[2*i +: 2];
    assign z_sh_o[2*i +: 2] = own_sh[2*i +: 2] ^ {2{common_sh[i]}};
  end
endmodule
