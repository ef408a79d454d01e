// The inverse S-box in one layer with d+1 shares (2 -> 8 or 3 -> 27), before refreshing.
//
// A component function reads one share of each input bit. Its four share indices sum to zero
// modulo Shares, so each product of three shares has exactly one home; a shorter product goes to
// the first function that may read it.
//
// Claim:   correct, and non-complete at order Shares - 1. Not uniform.
// Assumes: the four input bits are shared independently of each other.
module prince_cubic_rows #(
  parameter integer Shares = 2
) (
  input  wire [   4*Shares-1:0] x_sh_i,
  output wire [4*Shares**3-1:0] y_sh_o
);
  // A row is the first to read a monomial's shares if it has index 0 for all variables that
  // the monomial lacks but the lowest, which the sum fixes. `nonzero` marks the other indices.
  function automatic [15:0] first_to_read(input [3:0] nonzero);
    integer m;
    reg [3:0] lacking;
    for (m = 0; m < 16; m = m + 1) begin
      lacking = ~m[3:0];
      first_to_read[m] = (lacking & (lacking - 4'd1) & nonzero) == 4'd0;
    end
  endfunction

  genvar row;
  for (row = 0; row < Shares ** 3; row = row + 1) begin : g_row
    localparam integer I3 = row / Shares ** 2, I2 = row / Shares % Shares, I1 = row % Shares;
    localparam integer I0 = (3 * Shares - I3 - I2 - I1) % Shares;

    prince_cubic_term #(.Monomials(first_to_read({I3 != 0, I2 != 0, I1 != 0, I0 != 0}))) u_term (
      .x_sh_i({x_sh_i[4*I3+3], x_sh_i[4*I2+2], x_sh_i[4*I1+1], x_sh_i[4*I0]}),
      .y_o   (y_sh_o[4*row +: 4])
    );
  end
endmodule
