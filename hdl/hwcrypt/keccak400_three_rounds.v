// The next three rounds of Keccak-p[400], or the one or two that are left. Byte 0 is on top.
module keccak400_three_rounds (
  input  wire [399:0] state_i,
  input  wire [4:0]   left_i,
  output wire [399:0] state_o
);
  wire [399:0] lanes, one, two, three;

  aead_byte_swap #(.Bytes(50)) u_in (.data_i(state_i), .data_o(lanes));
  keccak400_round u_one   (.state_i(lanes), .left_i(left_i), .state_o(one));
  keccak400_round u_two   (.state_i(one), .left_i(left_i - 5'd1), .state_o(two));
  keccak400_round u_three (.state_i(two), .left_i(left_i - 5'd2), .state_o(three));
  aead_byte_swap #(.Bytes(50)) u_out (
    .data_i(left_i == 5'd1 ? one : left_i == 5'd2 ? two : three), .data_o(state_o)
  );
endmodule
