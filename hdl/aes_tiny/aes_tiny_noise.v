// Arithmetic that runs beside the cipher and only makes noise: a ring of Lanes add-rotate-XOR
// units, each with 32 bits of state. seed_i is stirred in all the time, so that no two
// encryptions see the same activity.
module aes_tiny_noise #(
  parameter integer Lanes = 1
) (
  input  wire       clk_i,
  input  wire [7:0] seed_i,
  output wire       alive_o  // depends on every lane, which keeps synthesis from removing them
);
  wire [16*Lanes-1:0] words;

  genvar lane;
  for (lane = 0; lane < Lanes; lane = lane + 1) begin : g_lane
    wire [15:0] neighbour = words[16*((lane+Lanes-1)%Lanes) +: 16];

    aes_tiny_noise_lane u_lane (
      .clk_i (clk_i),
      .word_i(lane == 0 ? neighbour ^ {8'd1, seed_i} : neighbour),
      .word_o(words[16*lane +: 16])
    );
  end

  assign alive_o = words[0];
endmodule
