// One round of GIFT-128 in bit-sliced order, with its key update. Row 0 is on top.
module gift128_round (
  input  wire [127:0] state_i,
  input  wire [127:0] key_i,
  input  wire [5:0]   constant_i,
  output wire [127:0] state_o,
  output wire [127:0] key_o
);
  wire [31:0] s0, s1, s2, s3;
  assign {s0, s1, s2, s3} = state_i;

  wire [31:0]  a = s1 ^ (s0 & s2);
  wire [31:0]  b = s0 ^ (a & s3);
  wire [31:0]  c = s2 ^ (b | a);
  wire [31:0]  d = s3 ^ c;
  wire [31:0]  e = a ^ d;
  wire [127:0] substituted = {~d, e, c ^ (b & e), b};

  reg [127:0] permuted;
  integer row, position;
  always @*
    for (row = 0; row < 4; row = row + 1)
      for (position = 0; position < 32; position = position + 1)
        permuted[32*(3-row) + position/4 + 8*((row + 32 - position) % 4)] =
            substituted[32*(3-row) + position];

  assign state_o = permuted ^ {32'd0, key_i[31:0], key_i[95:64], 1'b1, 25'd0, constant_i};
  assign key_o   = {key_i[17:16], key_i[31:18], key_i[11:0], key_i[15:12], key_i[127:32]};
endmodule
