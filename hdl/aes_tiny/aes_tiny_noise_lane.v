// One unit of aes_tiny_noise: a round of SPECK 32 in every cycle, with word_i as its key.
module aes_tiny_noise_lane (
  input  wire        clk_i,
  input  wire [15:0] word_i,
  output reg  [15:0] word_o = 16'd0
);
  reg  [15:0] left_q = 16'd0;
  wire [15:0] left_d = ({left_q[6:0], left_q[15:7]} + word_o) ^ word_i;

  always @(posedge clk_i) begin
    left_q <= left_d;
    word_o <= {word_o[13:0], word_o[15:14]} ^ left_d;
  end
endmodule
