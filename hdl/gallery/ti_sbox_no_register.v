// BROKEN: ti_sbox with both quadratic layers in one cycle.
//
// Flaw: the second layer's logic reads all three input shares through the first.
module ti_sbox_no_register (
  input  wire        clk_i,
  input  wire [11:0] x_sh_i,
  output wire [11:0] y_sh_o
);
  function [3:0] linear_in(input [3:0] x);
    linear_in = {x[3] ^ x[2], x[2] ^ x[1], x[1], x[2] ^ x[0]};
  endfunction

  function [3:0] linear_out(input [3:0] x);
    linear_out = {x[3] ^ x[1], x[2], x[3], x[3] ^ x[1] ^ x[0]};
  endfunction

  wire [11:0] affine_sh, first_sh, second_sh;
  reg  [11:0] y_q;

  assign affine_sh[3:0]  = linear_in(x_sh_i[3:0]) ^ 4'h1;
  assign affine_sh[7:4]  = linear_in(x_sh_i[7:4]);
  assign affine_sh[11:8] = linear_in(x_sh_i[11:8]);

  quadratic_layer u_first (.x_sh_i(affine_sh), .y_sh_o(first_sh));
  quadratic_layer u_second (.x_sh_i(first_sh), .y_sh_o(second_sh));

  always @(posedge clk_i) begin
    y_q[3:0]  <= linear_out(second_sh[3:0]) ^ 4'h5;
    y_q[7:4]  <= linear_out(second_sh[7:4]);
    y_q[11:8] <= linear_out(second_sh[11:8]);
  end

  assign y_sh_o = y_q;
endmodule
