// One round of Keccak-p[400]. Lane (x, y) is state_i[16*(x + 5*y) +: 16]. Combinational.
module keccak400_round (
  input  wire [399:0] state_i,
  input  wire [4:0]   left_i,  // rounds to go, this one included: 1 is the last of Keccak-f
  output reg  [399:0] state_o
);
  localparam [99:0] Rotations = 100'h01ecb_4c674_3ab97_9df58_22d8e;  // lane 0 on top
  localparam [511:0] Constants = {
    176'd0,
    160'h0001_8082_808a_8000_808b_0001_8081_8009_008a_0088,
    160'h8009_000a_808b_008b_8089_8003_8002_0080_800a_000a,
    16'd0
  };

  function [15:0] rotate(input [15:0] lane, input [3:0] distance);
    rotate = (lane << distance) | (lane >> (5'd16 - distance));
  endfunction

  reg [79:0]  parity, effect;
  reg [399:0] mixed, moved;
  integer     x, y;

  always @* begin
    parity = state_i[79:0] ^ state_i[159:80] ^ state_i[239:160]
           ^ state_i[319:240] ^ state_i[399:320];
    for (x = 0; x < 5; x = x + 1)
      effect[16*x +: 16] = parity[16*((x + 4) % 5) +: 16]
                         ^ rotate(parity[16*((x + 1) % 5) +: 16], 1);
    mixed = state_i ^ {5{effect}};
    for (y = 0; y < 5; y = y + 1)
      for (x = 0; x < 5; x = x + 1)
        moved[16*(y + 5*((2*x + 3*y) % 5)) +: 16] =
            rotate(mixed[16*(x + 5*y) +: 16], Rotations[99-4*(x + 5*y) -: 4]);
    for (y = 0; y < 400; y = y + 80)
      state_o[y +: 80] = moved[y +: 80]
          ^ (~{moved[y +: 16], moved[y+16 +: 64]} & {moved[y +: 32], moved[y+32 +: 48]});
    state_o[15:0] = state_o[15:0] ^ Constants[{left_i, 4'd0} +: 16];
  end
endmodule
