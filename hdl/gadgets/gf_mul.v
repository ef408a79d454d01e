// Product in GF(2^Width) modulo x^Width + Modulus, or the bitwise AND where Modulus is 0.
// Bit i is the coefficient of x^i: Modulus is 4'h3 for x^4 + x + 1, 8'h1B for the AES field.
module gf_mul #(
  parameter integer     Width   = 1,
  parameter [Width-1:0] Modulus = 0
) (
  input  wire [Width-1:0] a_i,
  input  wire [Width-1:0] b_i,
  output wire [Width-1:0] z_o
);
  function automatic [Width-1:0] product(input [Width-1:0] a, input [Width-1:0] b);
    integer i;
    begin
      product = {Width{1'b0}};
      for (i = Width - 1; i >= 0; i = i - 1)
        product = (product << 1) ^ (Modulus & {Width{product[Width-1]}}) ^ (a & {Width{b[i]}});
    end
  endfunction

  assign z_o = Modulus == 0 ? a_i & b_i : product(a_i, b_i);
endmodule
