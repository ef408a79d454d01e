// Deals the indices 0 to 15, one a cycle, by a Fisher-Yates shuffle: any of the 16! orders can
// come out. With rnd_i at zero they come in rising order.
//
// Randomness: 16 fresh bits a draw; scaling them to the indices left biases a draw by under 2^-12.
module index_shuffler (
  input  wire        clk_i,
  input  wire        restart_i,
  input  wire        draw_i,
  input  wire [3:0]  drawn_i,  // draws since the restart
  input  wire [15:0] rnd_i,
  output wire [3:0]  index_o
);
  reg [63:0] deck_q;
  integer    n;

  wire [3:0]  offset;
  wire [15:0] unused_fraction;
  assign {offset, unused_fraction} = {4'd0, rnd_i} * {15'd0, 5'd16 - {1'b0, drawn_i}};

  wire [3:0] position = drawn_i + offset;
  wire [3:0] top      = deck_q[{drawn_i, 2'd0} +: 4];

  assign index_o = deck_q[{position, 2'd0} +: 4];

  always @(posedge clk_i)
    for (n = 0; n < 16; n = n + 1)
      if (restart_i) deck_q[4*n +: 4] <= n[3:0];
      else if (draw_i && position == n[3:0]) deck_q[4*n +: 4] <= top;
endmodule
