// Applies quadratic_layer once per cycle, between two registers that take turns.
//
// Claim:      first-order probing security with glitches and transitions. The idle register holds
//             zeros, so no logic sees a sharing right after its predecessor.
// Assumes:    x_sh_i is zero except while load_i is high.
// Randomness: none.
// Latency:    y is G applied 2n times, 2n + 1 cycles after load_i.
module ti_loop (
  input  wire        clk_i,
  input  wire        load_i,
  input  wire [11:0] x_sh_i,
  output wire [11:0] y_sh_o
);
  wire [11:0] even_sh, odd_sh;
  reg  [11:0] even_q, odd_q;

  quadratic_layer u_odd (.x_sh_i(even_q), .y_sh_o(odd_sh));
  quadratic_layer u_even (.x_sh_i(odd_q), .y_sh_o(even_sh));

  always @(posedge clk_i) begin
    even_q <= load_i ? x_sh_i : even_sh;
    odd_q  <= odd_sh;
  end

  assign y_sh_o = even_q;
endmodule
