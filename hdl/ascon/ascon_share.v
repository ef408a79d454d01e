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
  input  wire [2:0]   word_i,
  input  wire         tag_i,
  input  wire         first_i,
  output wire [39:0]  chi_o,  // a byte of each word, x0 on top
  input  wire [39:0]  chi_i,
  output wire [63:0]  keystream_o
);
  localparam [63:0] InitialValue = Leader ? 64'h80400c0600000000 : 64'd0;

  reg  [63:0] x0_q, x1_q, x2_q, x3_q, x4_q, near, far;
  wire [7:0]  y0, y1, y2, y3, y4;

  wire [7:0] x2_low = x2_q[7:0] ^ (constant_i & {8{Leader}});

  assign chi_o = {x0_q[7:0] ^ x4_q[7:0], x1_q[7:0], x2_low ^ x1_q[7:0], x3_q[7:0],
                  x4_q[7:0] ^ x3_q[7:0]};
  assign {y0, y1, y2, y3, y4} = chi_i;
  assign keystream_o = !tag_i ? x0_q : first_i ? x3_q : x4_q;

  always @*
    case (word_i)
      3'd0:    {near, far} = {x0_q[18:0], x0_q[63:19], x0_q[27:0], x0_q[63:28]};
      3'd1:    {near, far} = {x0_q[38:0], x0_q[63:39], x0_q[60:0], x0_q[63:61]};
      3'd2:    {near, far} = {x0_q[0], x0_q[63:1], x0_q[5:0], x0_q[63:6]};
      3'd3:    {near, far} = {x0_q[9:0], x0_q[63:10], x0_q[16:0], x0_q[63:17]};
      default: {near, far} = {x0_q[6:0], x0_q[63:7], x0_q[40:0], x0_q[63:41]};
    endcase

  always @(posedge clk_i)
    if (substitute_i) begin
      x0_q <= {y0 ^ y4, x0_q[63:8]};
      x1_q <= {y1 ^ y0, x1_q[63:8]};
      x2_q <= {y2 ^ {8{Leader}}, x2_q[63:8]};
      x3_q <= {y3 ^ y2, x3_q[63:8]};
      x4_q <= {y4, x4_q[63:8]};
    end else if (diffuse_i) begin
      {x0_q, x1_q, x2_q, x3_q, x4_q} <= {x1_q, x2_q, x3_q, x4_q, x0_q ^ near ^ far};
    end else if (load_i) begin
      {x0_q, x1_q, x2_q, x3_q} <= {InitialValue, key_i, block_i};
    end else if (load_low_i) begin
      x4_q <= block_i;
    end else begin
      x0_q         <= x0_q ^ (block_i & {64{absorb_i}}) ^ {pad_i && Leader, 63'd0};
      {x1_q, x2_q} <= {x1_q, x2_q} ^ (key_i & {128{key_high_i}});
      {x3_q, x4_q} <= {x3_q, x4_q} ^ (key_i & {128{key_low_i}}) ^ {127'd0, separate_i && Leader};
    end
endmodule
