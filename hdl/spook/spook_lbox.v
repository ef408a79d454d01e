// The L-box of Clyde and Shadow, on two interleaved 32-bit rows.
module spook_lbox (
  input  wire [63:0] rows_i,
  output wire [63:0] rows_o
);
  function [31:0] rotate(input [31:0] word, input integer distance);
    rotate = (word >> distance) | (word << (32 - distance));
  endfunction

  function [31:0] spread(input [31:0] word);
    reg [31:0] pair;
    begin
      pair   = word ^ rotate(word, 12);
      spread = pair ^ rotate(pair, 3) ^ rotate(word, 17);
    end
  endfunction

  wire [31:0] p = spread(rows_i[31:0]);
  wire [31:0] q = spread(rows_i[63:32]);
  wire [31:0] p_pair = p ^ rotate(p, 1);
  wire [31:0] q_pair = q ^ rotate(q, 1);

  assign rows_o[31:0]  = p ^ rotate(p_pair, 14) ^ rotate(q_pair, 25);
  assign rows_o[63:32] = q ^ rotate(q_pair, 14) ^ rotate(p_pair, 24);
endmodule
