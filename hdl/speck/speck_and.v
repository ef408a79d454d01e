// The AND of the Kogge-Stone adder: plain on one share, and on three a threshold AND that takes
// Refresh fresh bits for each of its own: 0, 1 or 2.
module speck_and #(
  parameter integer Shares  = 3,
  parameter integer Width   = 1,
  parameter integer Refresh = 1
) (
  input  wire [Shares*Width-1:0] a_sh_i,
  input  wire [Shares*Width-1:0] b_sh_i,
  input  wire [(Refresh == 2 ? 2 : 1)*Width-1:0] rnd_i,
  output wire [Shares*Width-1:0] z_sh_o
);
  if (Shares == 3 && Refresh == 2) begin : g_remasked
    wire [3*Width-1:0] product_sh;

    ti_and #(.Width(Width)) u_and (.a_sh_i(a_sh_i), .b_sh_i(b_sh_i), .z_sh_o(product_sh));
    refresh_sum #(.Width(Width)) u_refresh (.x_sh_i(product_sh), .rnd_i(rnd_i), .z_sh_o(z_sh_o));
  end

  if (Shares == 3 && Refresh == 1) begin : g_refreshed
    ti_and_refreshed #(.Width(Width)) u_and (
      .a_sh_i(a_sh_i), .b_sh_i(b_sh_i), .rnd_i(rnd_i), .z_sh_o(z_sh_o)
    );
  end

  if (Shares != 3 || Refresh == 0) begin : g_unrefreshed
    wire unused_rnd = ^rnd_i;

    if (Shares == 3) begin : g_shared
      ti_and #(.Width(Width)) u_and (.a_sh_i(a_sh_i), .b_sh_i(b_sh_i), .z_sh_o(z_sh_o));
    end else begin : g_plain
      assign z_sh_o = a_sh_i & b_sh_i;
    end
  end
endmodule
