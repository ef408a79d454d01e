// One share of Ascon's state, with everything that is linear. Constants go to the Leader alone.
//
// The words shift right a slice at a time through the S-boxes, whose quadratic part (chi) is
// outside. With WordSerial they then move up a word at a time through the linear layer.
module ascon_share #(
  parameter [0:0]   Leader     = 1'b1,
  parameter integer Sboxes     = 8,
  parameter integer WordSerial = 1
) (
  input  wire                clk_i,
  input  wire [127:0]        key_i,
  input  wire [63:0]         block_i,
  input  wire                hold_i,
  input  wire                load_i,
  input  wire                load_low_i,
  input  wire                absorb_i,
  input  wire                pad_i,
  input  wire                separate_i,
  input  wire                key_high_i,
  input  wire                key_low_i,
  input  wire                substitute_i,
  input  wire [7:0]          constant_i,
  input  wire                diffuse_i,
  input  wire [4:0]          word_i,
  input  wire                tag_i,
  input  wire                first_i,
  output wire [5*Sboxes-1:0] chi_o,  // a slice of each word, x0 on top
  input  wire [5*Sboxes-1:0] chi_i,
  output wire [63:0]         keystream_o
);
  localparam [63:0] InitialValue = Leader ? 64'h80400c0600000000 : 64'd0;
  localparam [29:0] Near = {6'd19, 6'd39, 6'd1, 6'd10, 6'd7};
  localparam [29:0] Far  = {6'd28, 6'd61, 6'd6, 6'd17, 6'd41};

  reg  [63:0]       x0_q, x1_q, x2_q, x3_q, x4_q;
  wire [Sboxes-1:0] s0, s1, s2, s3, s4, y0, y1, y2, y3, y4;
  wire [319:0]      near, far;

  wire [319:0] state = {x0_q, x1_q, x2_q, x3_q, x4_q};

  assign {s0, s1}    = {x0_q[Sboxes-1:0], x1_q[Sboxes-1:0]};
  assign {s3, s4}    = {x3_q[Sboxes-1:0], x4_q[Sboxes-1:0]};
  assign s2          = x2_q[Sboxes-1:0] ^ {{Sboxes-8{1'b0}}, constant_i & {8{Leader}}};
  assign chi_o       = {s0 ^ s4, s1, s2 ^ s1, s3, s4 ^ s3};
  assign keystream_o = !tag_i ? x0_q : first_i ? x3_q : x4_q;
  assign {y0, y1, y2, y3, y4} = chi_i;

  function [63:0] only(input enable, input [63:0] word);
    only = word & {64{enable}};
  endfunction

  function [63:0] any(input [319:0] words);
    any = (words[63:0] | words[127:64]) | (words[191:128] | words[255:192]) | words[319:256];
  endfunction

  genvar n;
  generate
    for (n = 0; n < 5; n = n + 1) begin : g_word
      localparam [5:0] A = Near[29-6*n -: 6], B = Far[29-6*n -: 6];
      wire [63:0] word   = WordSerial != 0 ? x0_q : state[319-64*n -: 64];
      wire        chosen = WordSerial == 0 || word_i[n];
      assign near[319-64*n -: 64] = only(chosen, {word[A-1:0], word[63:A]});
      assign far[319-64*n -: 64]  = only(chosen, {word[B-1:0], word[63:B]});
    end
  endgenerate

  reg [319:0] diffused, shifted, moved, added;
  always @* begin
    diffused = WordSerial != 0 ? {state[255:0], x0_q ^ any(near) ^ any(far)} : state ^ near ^ far;
    shifted  = {y0 ^ y4, x0_q[63:Sboxes], y1 ^ y0, x1_q[63:Sboxes], Leader ? ~y2 : y2,
                x2_q[63:Sboxes], y3 ^ y2, x3_q[63:Sboxes], y4, x4_q[63:Sboxes]};
    moved    = (state & {320{hold_i}}) | (shifted & {320{substitute_i}})
             | (diffused & {320{diffuse_i}});
    added    = {
      only(absorb_i, block_i) | only(load_i, InitialValue) | {pad_i && Leader, 63'd0},
      key_i & {128{key_high_i}},
      only(key_low_i, key_i[127:64]) | only(load_i, block_i),
      only(key_low_i, key_i[63:0]) | only(load_low_i, block_i) | {63'd0, separate_i && Leader}
    };
  end

  always @(posedge clk_i) {x0_q, x1_q, x2_q, x3_q, x4_q} <= moved ^ added;
endmodule
