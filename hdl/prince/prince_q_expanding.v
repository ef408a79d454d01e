// The quadratic layer Q with more terms than shares: refreshed, registered, then compressed.
//
//   2 -> 4 and 3 -> 9   y[i] = reg(l[i] ^ a[i]*b[i]) ^ XOR_{j != i} reg(a[i]*b[j] ^ r{i,j})
//   5 -> 10             y[i] = reg(terms of shares i, i + 1) ^ reg(terms of shares i, i + 2),
//                       all ten refreshed in a ring
//
// Claim:      probing security with glitches, in isolation: order 1 with two shares, else 2.
// Assumes:    the four input bits are shared uniformly and independently.
// Randomness: Shares*(Shares - 1) fresh bits, in the same cycle as the input.
// Latency:    one cycle. Register the output before the next products.
module prince_q_expanding #(
  parameter integer Shares = 2
) (
  input  wire                         clk_i,
  input  wire [         4*Shares-1:0] x_sh_i,
  input  wire [Shares*(Shares-1)-1:0] rnd_i,
  output wire [         4*Shares-1:0] y_sh_o
);
  localparam integer Terms = Shares == 5 ? 2 : Shares;  // per output share

  wire [2*Terms*Shares-1:0] terms, terms_d;
  reg  [2*Terms*Shares-1:0] terms_q;

  always @(posedge clk_i) terms_q <= terms_d;

  if (Shares == 5) begin : g_ring
    refresh_ring #(.Shares(10), .Width(2)) u_refresh (
      .x_sh_i(terms),
      .rnd_i (rnd_i),
      .z_sh_o(terms_d)
    );
  end

  genvar i, j;
  for (i = 0; i < Shares; i = i + 1) begin : g_share
    reg [1:0] passed_q;

    for (j = 0; j < Terms; j = j + 1) begin : g_term
      localparam integer Term  = Terms * i + j;
      localparam integer Other = Shares == 5 ? (i + j + 1) % 5 : j;
      localparam integer Pair  = i > j ? i * (i - 1) / 2 + j : j * (j - 1) / 2 + i;

      prince_q_term #(
        .Inner   (Shares == 5 ? j == 0 : j == i),
        .Outgoing(Other != i),
        .Incoming(Shares == 5)
      ) u_term (
        .own_i  (x_sh_i[4*i +: 4]),
        .other_i(x_sh_i[4*Other+1 +: 3]),
        .y_o    (terms[2*Term +: 2])
      );
      if (Other == i) begin : g_inner
        assign terms_d[2*Term +: 2] = terms[2*Term +: 2];
      end else if (Shares != 5) begin : g_cross
        assign terms_d[2*Term +: 2] = terms[2*Term +: 2] ^ rnd_i[2*Pair +: 2];
      end
    end

    prince_compress #(.Terms(Terms), .Width(2)) u_compress (
      .terms_i(terms_q[2*Terms*i +: 2*Terms]),
      .sum_o  (y_sh_o[4*i +: 2])
    );
    always @(posedge clk_i) passed_q <= x_sh_i[4*i+2 +: 2];
    assign y_sh_o[4*i+2 +: 2] = passed_q;
  end
endmodule
