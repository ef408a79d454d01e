// One component function of the inverse S-box, shared in a single layer.
//
// It reads Reads shares of each input bit. Multiplied out, each monomial of the algebraic normal
// form is a sum of products of shares; this function takes the products that it owns.
module prince_cubic_term #(
  parameter integer Reads = 1,
  // Bit m: it owns products of the monomial whose variables are the set bits of m.
  parameter [15:0]  Monomials = 16'hFFFF,
  // Bit s: it owns products whose factors come from exactly the shares set in s.
  parameter [15:0]  ShareSets = 16'hFFFF
) (
  input  wire [4*Reads-1:0] x_sh_i,  // the shares of input bit v occupy [v*Reads +: Reads]
  output wire [        3:0] y_o
);
  // The variable in place `rank` of a monomial, from the lowest; 4 where it has run out.
  function automatic integer variable(input integer monomial, rank);
    integer v, seen;
    begin
      variable = 4;
      seen = 0;
      for (v = 0; v < 4; v = v + 1) begin
        if ((monomial & 1 << v) != 0) begin
          if (seen == rank) variable = v;
          seen = seen + 1;
        end
      end
    end
  endfunction

  // The shares of a last factor that complete an owned product, after the shares in `used`.
  function automatic [Reads-1:0] completing(input integer used);
    integer k;
    for (k = 0; k < Reads; k = k + 1) completing[k] = ShareSets[used | 1 << k];
  endfunction

  // The constant one, as a fifth variable, pads monomials to three factors.
  localparam [Reads-1:0] One = 1;

  wire [5*Reads-1:0] factors = {One, x_sh_i};
  wire [       14:0] term;

  assign term[0] = Monomials[0] & ShareSets[0];

  // Factored as a*(b*(c)): one AND for each pair of shares, not for each triple.
  genvar m, i, j;
  for (m = 1; m < 15; m = m + 1) begin : g_monomial
    localparam integer A = variable(m, 2), B = variable(m, 1), C = variable(m, 0);

    wire [Reads-1:0] bc;

    for (i = 0; i < Reads; i = i + 1) begin : g_a
      wire [Reads-1:0] c;

      for (j = 0; j < Reads; j = j + 1) begin : g_b
        localparam [Reads-1:0] Owned = completing((A < 4 ? 1 << i : 0) | (B < 4 ? 1 << j : 0));

        assign c[j] = ^(factors[C*Reads +: Reads] & Owned);
      end
      assign bc[i] = ^(factors[B*Reads +: Reads] & c);
    end
    assign term[m] = Monomials[m] & ^(factors[A*Reads +: Reads] & bc);
  end

  // The algebraic normal form: bit m is the coefficient of monomial m.
  localparam [14:0] Y3 = 15'h70EF, Y2 = 15'h0CFA, Y1 = 15'h14E1, Y0 = 15'h3949;

  assign y_o = {^(term & Y3), ^(term & Y2), ^(term & Y1), ^(term & Y0)};
endmodule
