// The inverse S-box shared in one cubic layer: multiply out, refresh, and where there are more
// terms than shares, register and compress.
//
// The 4 -> 4 sharing overwrites its own input in every cycle. It takes a ring of four fresh
// nibbles, not the three that make it uniform: with three, the last share's logic sees them all,
// and in the next cycle sees the shares that they masked.
//
// Claim, assumptions and timing: see prince_sbox_ti.
module prince_sbox_cubic #(
  parameter integer Shares = 2,
  parameter integer Terms  = 8,
  parameter integer Fresh  = 28
) (
  input  wire                clk_i,
  input  wire [4*Shares-1:0] x_sh_i,
  input  wire [   Fresh-1:0] rnd_i,
  output wire [4*Shares-1:0] y_sh_o
);
  localparam [0:0] ByRow = Terms == Shares ** 3;

  reg  [4*Shares-1:0] state_q;
  wire [ 4*Terms-1:0] terms, refreshed;

  always @(posedge clk_i) state_q <= x_sh_i;

  if (ByRow) begin : g_rows
    prince_cubic_rows #(.Shares(Shares)) u_layer (.x_sh_i(state_q), .y_sh_o(terms));
  end else begin : g_sets
    prince_cubic_sets #(.Shares(Shares)) u_layer (.x_sh_i(state_q), .y_sh_o(terms));
  end

  if (Fresh < 4 * Terms) begin : g_sum
    refresh_sum #(.Shares(Terms), .Width(4)) u_refresh (
      .x_sh_i(terms),
      .rnd_i (rnd_i),
      .z_sh_o(refreshed)
    );
  end else begin : g_ring
    refresh_ring #(.Shares(Terms), .Width(4)) u_refresh (
      .x_sh_i(terms),
      .rnd_i (rnd_i),
      .z_sh_o(refreshed)
    );
  end

  genvar i, j;
  if (Terms == Shares) begin : g_direct
    assign y_sh_o = refreshed;
  end else begin : g_compressed
    reg [4*Terms-1:0] terms_q;

    always @(posedge clk_i) terms_q <= refreshed;

    // Share i sums the rows that read share i of the top bit, or every Shares-th set.
    for (i = 0; i < Shares; i = i + 1) begin : g_share
      localparam integer Count = (Terms + Shares - 1 - i) / Shares;

      wire [4*Count-1:0] own;

      for (j = 0; j < Count; j = j + 1) begin : g_term
        assign own[4*j +: 4] = terms_q[4*(ByRow ? Count * i + j : Shares * j + i) +: 4];
      end
      prince_compress #(.Terms(Count)) u_compress (.terms_i(own), .sum_o(y_sh_o[4*i +: 4]));
    end
  end
endmodule
