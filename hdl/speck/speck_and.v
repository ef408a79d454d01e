// The AND of the Kogge-Stone adder: plain on one share, ti_and or ti_and_refreshed on three.
module speck_and #(
  parameter integer Shares  = 3,
  parameter integer Width   = 1,
  parameter integer Refresh = 1
) (
  input  wire [Shares*Width-1:0] a_sh_i,
  input  wire [Shares*Width-1:0] b_sh_i,
  input  wire [       Width-1:0] rnd_i,
  output wire [Shares*Width-1:0] z_sh_o
);
  if (Shares == 3 && Refresh != 0) begin : g_refreshed
    ti_and_refreshed #(.Width(Width)) u_and (
      .a_sh_i(a_sh_i), .b_sh_i(b_sh_i), .rnd_i(rnd_i), .z_sh_o(z_sh_o)
    );
  end else begin : g_unrefreshed
    wire unused_rnd = ^rnd_i;

    if (Shares == 3) begin : g_shared
      ti_and #(.Width(Width)) u_and (.a_sh_i(a_sh_i), .b_sh_i(b_sh_i), .z_sh_o(z_sh_o));
    end else begin : g_plain
      assign z_sh_o = a_sh_i & b_sh_i;
    end
  end
endmodule
