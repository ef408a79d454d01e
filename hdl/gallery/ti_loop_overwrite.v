// BROKEN: ti_loop with one register, which its own successor overwrites.
//
// Flaw: the layer's logic sees two shares of a state, and then two shares of the next state,
//       which depend on the third.
module ti_loop_overwrite (
  input  wire        clk_i,
  input  wire        load_i,
  input  wire [11:0] x_sh_i,
  output wire [11:0] y_sh_o
);
  wire [11:0] next_sh;
  reg  [11:0] state_q;

  quadratic_layer u_next (.x_sh_i(state_q), .y_sh_o(next_sh));

  always @(posedge clk_i) state_q <= load_i ? x_sh_i : next_sh;  // flaw

  assign y_sh_o = state_q;
endmodule
