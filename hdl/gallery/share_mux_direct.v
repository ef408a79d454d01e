// BROKEN: share_mux with the register after the multiplexer instead of before it.
//
// Flaw: both shares stand at the multiplexer's inputs. The idle cycle does not help: a glitch on
//       select_i can pass one share right after the other.
module share_mux_direct (
  input  wire       clk_i,
  input  wire [1:0] select_i,  // one-hot, or zero when idle
  input  wire [1:0] a_sh_i,
  output wire       bus_o
);
  reg bus_q;

  always @(posedge clk_i) bus_q <= |(a_sh_i & select_i);  // flaw

  assign bus_o = bus_q;
endmodule
