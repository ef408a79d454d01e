// Three-share product in GF(2^4) modulo x^4 + x + 1, from sixteen shared ANDs.
//
// Claim:      correct and non-complete; not uniform, with or without OneBitRefresh.
// Randomness: with OneBitRefresh one bit, common to all the ANDs; else none.
// Latency:    combinational.
module twine_mul_ti #(
  parameter integer OneBitRefresh = 0
) (
  input  wire [11:0] a_sh_i,
  input  wire [11:0] b_sh_i,
  input  wire        rnd_i,
  output wire [11:0] z_sh_o
);
  wire [47:0] a_sh, b_sh, products_sh;

  if (OneBitRefresh != 0) begin : g_refreshed
    ti_and_refreshed #(.Width(16)) u_and (
      .a_sh_i(a_sh), .b_sh_i(b_sh), .rnd_i({16{rnd_i}}), .z_sh_o(products_sh)
    );
  end else begin : g_plain
    wire unused_rnd = rnd_i;

    ti_and #(.Width(16)) u_and (.a_sh_i(a_sh), .b_sh_i(b_sh), .z_sh_o(products_sh));
  end

  genvar i;
  for (i = 0; i < 3; i = i + 1) begin : g_share
    wire [ 3:0] b    = b_sh_i[4*i +: 4];
    wire [15:0] rows = products_sh[16*i +: 16];
    wire [ 6:0] sum  = {3'd0, rows[3:0]} ^ {2'd0, rows[7:4], 1'd0} ^
                       {1'd0, rows[11:8], 2'd0} ^ {rows[15:12], 3'd0};

    assign a_sh[16*i +: 16] = {4{a_sh_i[4*i +: 4]}};
    assign b_sh[16*i +: 16] = {{4{b[3]}}, {4{b[2]}}, {4{b[1]}}, {4{b[0]}}};
    assign z_sh_o[4*i +: 4] = sum[3:0] ^ {1'd0, sum[6:4]} ^ {sum[6:4], 1'd0};
  end
endmodule
