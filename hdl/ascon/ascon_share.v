// One share of Ascon's state, with everything that is linear. Constants go to the Leader alone.
//
// The words shift right a byte at a time through eight S-boxes, whose quadratic part (chi) is
// outside. Then they move up a word at a time through the linear layer.
module ascon_share #(
  parameter [0:0] Leader = 1'b1
) (
  input  wire         clk_i,
  input  wire [127:0] key_i,
  input  wire [63:0]  block_i,
  input  wire         hold_i,
  input  wire         load_i,
  input  wire         load_low_i,
  input  wire         absorb_i,
  input  wire         pad_i,
  input  wire         separate_i,
  input  wire         key_high_i,
  input  wire         key_low_i,
  input  wire         substitute_i,
  input  wire [7:0]   constant_i,
  input  wire         diffuse_i,
  input  wire [4:0]   word_i,
  input  wire         tag_i,
  input  wire         first_i,
  output wire [39:0]  chi_o,  // a byte of each word, x0 on top
  input  wire [39:0]  chi_i,
  output wire [63:0]  keystream_o
);
  localparam [63:0] InitialValue = Leader ? 64'h80400c0600000000 : 64'd0;

  reg  [63:0] x0_q, x1_q, x2_q, x3_q, x4_q;
  wire [7:0]  y0, y1, y2, y3, y4;

  wire [7:0] x2_low = x2_q[7:0] ^ (constant_i & {8{Leader}});

  assign chi_o = {x0_q[7:0] ^ x4_q[7:0], x1_q[7:0], x2_low ^ x1_q[7:0], x3_q[7:0],
                  x4_q[7:0] ^ x3_q[7:0]};
  assign {y0, y1, y2, y3, y4} = chi_i;
  assign keystream_o = !tag_i ? x0_q : first_i ? x3_q : x4_q;

  function [63:0] only(input enable, input [63:0] word);
    only = word & {64{enable}};
  endfunction

  function [63:0] rotations(input [63:0] word, input [4:0] which, input [29:0] distances);
    reg [319:0] each;
    integer     n;
    begin
      for (n = 0; n < 5; n = n + 1)
        each[64*n +: 64] = only(which[n], (word >> distances[29-6*n -: 6])
                                          | (word << (7'd64 - distances[29-6*n -: 6])));
      rotations = (each[63:0] | each[127:64]) | (each[191:128] | each[255:192]) | each[319:256];
    end
  endfunction

  wire [63:0] near = rotations(x0_q, word_i, {6'd19, 6'd39, 6'd1, 6'd10, 6'd7});
  wire [63:0] far  = rotations(x0_q, word_i, {6'd28, 6'd61, 6'd6, 6'd17, 6'd41});

  wire [319:0] shifted = {y0 ^ y4, x0_q[63:8], y1 ^ y0, x1_q[63:8], y2 ^ {8{Leader}}, x2_q[63:8],
                          y3 ^ y2, x3_q[63:8], y4, x4_q[63:8]};
  wire [319:0] moved = ({x0_q, x1_q, x2_q, x3_q, x4_q} & {320{hold_i}})
                     | ({x1_q, x2_q, x3_q, x4_q, x0_q} & {320{diffuse_i}})
                     | (shifted & {320{substitute_i}});
  wire [319:0] added = {
    only(absorb_i, block_i) | only(load_i, InitialValue) | {pad_i && Leader, 63'd0},
    key_i & {128{key_high_i}},
    only(key_low_i, key_i[127:64]) | only(load_i, block_i),
    only(key_low_i, key_i[63:0]) | only(load_low_i, block_i) | {63'd0, separate_i && Leader}
        | (near ^ far)
  };

  always @(posedge clk_i) {x0_q, x1_q, x2_q, x3_q, x4_q} <= moved ^ added;
endmodule
