// PRINCE's inverse S-box with its input register, in any of nine sharings.
// Bozilov, Knezevic and Nikov, "Optimized Threshold Implementations".
//
//   Order  Shares  Quadratic  terms  cycles  fresh bits
//     0      1        0         1      1         0       unprotected
//     1      2        1         4      6         2
//     1      3        1         3      3         0
//     1      2        0         8      2        28
//     1      4        0         4      1        16
//     2      3        1         9      6         6
//     2      5        1        10      6        20
//     2      3        0        27      2       108
//     2      8        0        17      2        68
//
// Claim:      probing security of order Order with glitches and transitions, in isolation.
// Assumes:    x is shared uniformly in cycle 0, and constant until the output is valid.
//             With six cycles, feedback_i is 1 in cycle 2, 2 in cycle 4, and otherwise 0.
// Randomness: as above, in every cycle.
// Latency:    as above; y is valid in that cycle only, and does not come from a register.
// Layout:     share i occupies [4*i +: 4].
module prince_sbox_ti #(
  parameter integer Order     = 1,
  parameter integer Shares    = 2,
  parameter integer Quadratic = 1
) (
  input  wire                                                 clk_i,
  input  wire [                                          1:0] feedback_i,
  input  wire [                                 4*Shares-1:0] x_sh_i,
  input  wire [random_width(Order, Shares, Quadratic, 1)-1:0] rnd_i,
  output wire [                                 4*Shares-1:0] y_sh_o
);
  `include "prince_sharing.vh"

  localparam integer Degree = Quadratic != 0 ? 2 : 3;

  if (Order == 0 && Shares == 1 && Quadratic == 0) begin : g_plain
    wire unused_inputs = ^{feedback_i, rnd_i};
    reg [3:0] state_q;

    always @(posedge clk_i) state_q <= x_sh_i;
    prince_sbox #(.Inverse(1)) u_sbox (.x_i(state_q), .y_o(y_sh_o));
  end else if (Order < 1 || Order > 2 || (Shares != Order + 1 &&
               Shares != (Order == 2 && Degree == 3 ? 8 : Degree * Order + 1))) begin : g_refused
    // Verilog-2005 has no $error: the name of this missing module is the message.
    prince_has_no_sharing_with_this_Order_Shares_and_Quadratic u_error ();
  end else if (Quadratic != 0) begin : g_quadratic
    prince_sbox_quadratic #(
      .Shares (Shares),
      .Fresh  (random_width(Order, Shares, 1, 1)),
      .Uniform(Order == 1 && Shares == 3)
    ) u_sbox (
      .clk_i     (clk_i),
      .feedback_i(feedback_i),
      .x_sh_i    (x_sh_i),
      .rnd_i     (rnd_i),
      .y_sh_o    (y_sh_o)
    );
  end else begin : g_cubic
    wire unused_feedback = ^feedback_i;

    prince_sbox_cubic #(
      .Shares(Shares),
      .Terms (output_shares(Order, Shares, 0)),
      .Fresh (random_width(Order, Shares, 0, 1))
    ) u_sbox (
      .clk_i (clk_i),
      .x_sh_i(x_sh_i),
      .rnd_i (rnd_i),
      .y_sh_o(y_sh_o)
    );
  end
endmodule
