// MixColumns on one column, whose top byte is x_i[31:24]. Linear, so it serves one share.
module aes_mix_column (
  input  wire [31:0] x_i,
  output wire [31:0] y_o
);
  function automatic [7:0] twice(input [7:0] x);
    twice = {x[6:0], 1'b0} ^ (8'h1B & {8{x[7]}});
  endfunction

  // Row n of the result is 2 (a[n] ^ a[n+1]) ^ a[n+1] ^ (a[n+2] ^ a[n+3]).
  wire [31:0] below   = {x_i[23:0], x_i[31:24]};
  wire [31:0] pairs   = x_i ^ below;
  wire [31:0] doubled = {twice(pairs[31:24]), twice(pairs[23:16]),
                         twice(pairs[15:8]), twice(pairs[7:0])};

  assign y_o = doubled ^ below ^ {pairs[15:0], pairs[31:16]};
endmodule
