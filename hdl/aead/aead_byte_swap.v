// Reverses the bytes of a word: from byte 0 on top to byte 0 at the bottom, or back. Wires only.
module aead_byte_swap #(
  parameter integer Bytes = 16
) (
  input  wire [8*Bytes-1:0] data_i,
  output reg  [8*Bytes-1:0] data_o
);
  integer b;
  always @* for (b = 0; b < Bytes; b = b + 1) data_o[8*b +: 8] = data_i[8*(Bytes-1-b) +: 8];
endmodule
