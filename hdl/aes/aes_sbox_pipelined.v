// The AES S-box in the five stages of aes_sbox_ti, unprotected.
//
// Latency: 5 cycles; accepts a byte every cycle.
module aes_sbox_pipelined (
  input  wire       clk_i,
  input  wire [7:0] x_i,
  output wire [7:0] y_o
);
  `include "aes_tower.vh"

  // The suffix is the stage that a register ends.
  reg [3:0] high_q1, high_q2, high_q3, high_q4, low_q1, low_q2, low_q3, low_q4;
  reg [3:0] d_q2, d_q3, v_q4;
  reg [1:0] e_q3;
  reg [7:0] z_q5;

  wire [1:0] d_sum = d_q2[3:2] ^ d_q2[1:0];

  always @(posedge clk_i) begin
    {high_q1, low_q1} <= to_tower(x_i);
    d_q2 <= gf16_mul(high_q1, low_q1) ^ gf16_square_scale(high_q1 ^ low_q1);
    e_q3 <= gf4_square(gf4_mul(d_q2[3:2], d_q2[1:0]) ^ gf4_scale(gf4_square(d_sum)));
    v_q4 <= {gf4_mul(e_q3, d_q3[1:0]), gf4_mul(e_q3, d_q3[3:2])};
    z_q5 <= {gf16_mul(v_q4, low_q4), gf16_mul(v_q4, high_q4)};

    d_q3 <= d_q2;
    {high_q2, high_q3, high_q4} <= {high_q1, high_q2, high_q3};
    {low_q2, low_q3, low_q4} <= {low_q1, low_q2, low_q3};
  end

  assign y_o = from_tower(z_q5) ^ 8'h63;
endmodule
