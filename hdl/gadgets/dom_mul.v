// Domain-oriented multiplier (DOM-indep): z = a * b in the field of gf_mul, by default the
// bitwise AND. Gross, Mangard and Korak, "Domain-Oriented Masking".
//
//   z[i] = reg(a[i] * b[i]) ^ XOR_{j != i} reg(a[i] * b[j] ^ r{i,j})
//
// Claim:      probing security of order Shares - 1 with glitches, in isolation.
// Assumes:    a and b are shared uniformly and independently of each other.
// Randomness: Shares*(Shares - 1)/2 fresh words {..., r12, r02, r01}, with the operands.
// Latency:    one cycle; accepts operands every cycle.
// Layout:     share i occupies [i*Width +: Width].
module dom_mul #(
  parameter integer     Shares  = 2,
  parameter integer     Width   = 1,
  parameter [Width-1:0] Modulus = 0
) (
  input  wire                                 clk_i,
  input  wire [             Shares*Width-1:0] a_sh_i,
  input  wire [             Shares*Width-1:0] b_sh_i,
  input  wire [Shares*(Shares-1)/2*Width-1:0] rnd_i,
  output wire [             Shares*Width-1:0] z_sh_o
);
  function automatic [Width-1:0] sum(input [Shares*Width-1:0] terms);
    integer k;
    begin
      sum = {Width{1'b0}};
      for (k = 0; k < Shares; k = k + 1) sum = sum ^ terms[k*Width +: Width];
    end
  endfunction

  genvar i, j;
  for (i = 0; i < Shares; i = i + 1) begin : g_domain
    wire [Shares*Width-1:0] terms_d;
    reg  [Shares*Width-1:0] terms_q;

    for (j = 0; j < Shares; j = j + 1) begin : g_term
      localparam integer Pair = i > j ? i * (i - 1) / 2 + j : j * (j - 1) / 2 + i;
      wire [Width-1:0] product;

      gf_mul #(.Width(Width), .Modulus(Modulus)) u_mul (
        .a_i(a_sh_i[i*Width +: Width]),
        .b_i(b_sh_i[j*Width +: Width]),
        .z_o(product)
      );
      if (i == j) begin : g_inner
        assign terms_d[j*Width +: Width] = product;
      end else begin : g_cross
        assign terms_d[j*Width +: Width] = product ^ rnd_i[Pair*Width +: Width];
      end
    end

    always @(posedge clk_i) terms_q <= terms_d;
    assign z_sh_o[i*Width +: Width] = sum(terms_q);
  end
endmodule
