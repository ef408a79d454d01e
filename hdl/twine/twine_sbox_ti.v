// TWINE's S-box on three shares: S(x) = f(u^14) with u = x ^ 1 in GF(2^4), and f linear.
// Squaring is linear too, which leaves two products: u^14 = (u^2 u^4) u^8.
//
// Claim:      Registered = 1: non-complete, and u^6 is uniform jointly with u. The result is not
//             uniform until it is XORed into an independent sharing, as a Feistel round does.
//             Registered = 0: none. One fresh bit per multiplier, and no register between them.
// Assumes:    with Registered, x_sh_i stays for the cycle after en_i.
// Randomness: 8 bits with en_i, or 2 with Registered = 0.
// Latency:    one cycle after en_i with Registered, else combinational.
module twine_sbox_ti #(
  parameter integer Registered = 1
) (
  input  wire                                 clk_i,
  input  wire                                 en_i,
  input  wire [                         11:0] x_sh_i,
  input  wire [(Registered != 0 ? 8 : 2)-1:0] rnd_i,
  output wire [                         11:0] y_sh_o
);
  localparam integer OneBitRefresh = Registered != 0 ? 0 : 1;

  function automatic [3:0] square(input [3:0] x);
    square = {x[3], x[3] ^ x[1], x[2], x[2] ^ x[0]};
  endfunction

  function automatic [3:0] map_f(input [3:0] x);
    map_f = {x[1] ^ x[0], x[3] ^ x[0], x[3], x[2]};
  endfunction

  wire [11:0] u2_sh, u4_sh, u8_sh, product_sh, u6_sh, u14_sh;

  genvar i;
  for (i = 0; i < 3; i = i + 1) begin : g_share
    wire [3:0] u = x_sh_i[4*i +: 4] ^ (i == 0 ? 4'h1 : 4'h0);

    assign u2_sh[4*i +: 4]  = square(u);
    assign u4_sh[4*i +: 4]  = square(square(u));
    assign u8_sh[4*i +: 4]  = square(square(square(u)));
    assign y_sh_o[4*i +: 4] = map_f(u14_sh[4*i +: 4]);
  end

  twine_mul_ti #(.OneBitRefresh(OneBitRefresh)) u_first (
    .a_sh_i(u2_sh), .b_sh_i(u4_sh), .rnd_i(rnd_i[0]), .z_sh_o(product_sh)
  );

  if (Registered != 0) begin : g_registered
    wire [11:0] refreshed_sh;

    refresh_sum #(.Width(4)) u_refresh (.x_sh_i(product_sh), .rnd_i(rnd_i), .z_sh_o(refreshed_sh));
    share_reg #(.Width(4)) u_middle (
      .clk_i(clk_i), .en_i(en_i), .d_sh_i(refreshed_sh), .q_sh_o(u6_sh)
    );
  end else begin : g_combinational
    wire unused_control = clk_i ^ en_i;

    assign u6_sh = product_sh;
  end

  twine_mul_ti #(.OneBitRefresh(OneBitRefresh)) u_second (
    .a_sh_i(u6_sh), .b_sh_i(u8_sh), .rnd_i(rnd_i[1]), .z_sh_o(u14_sh)
  );
endmodule
