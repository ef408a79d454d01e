// A register for a sharing, which stops glitches between two nonlinear layers.
//
// While en_i is low it holds its value, or with Wipe goes to zero. Wipe it where logic would
// otherwise see a sharing in the cycle after its own unrefreshed predecessor.
//
// Latency: one cycle.
module share_reg #(
  parameter integer Shares = 3,
  parameter integer Width  = 1,
  parameter integer Wipe   = 0
) (
  input  wire                    clk_i,
  input  wire                    en_i,
  input  wire [Shares*Width-1:0] d_sh_i,
  output reg  [Shares*Width-1:0] q_sh_o
);
  always @(posedge clk_i) begin
    if (en_i) q_sh_o <= d_sh_i;
    else if (Wipe != 0) q_sh_o <= {Shares*Width{1'b0}};
  end
endmodule
