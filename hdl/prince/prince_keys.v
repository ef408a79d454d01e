// PRINCE's key expansion. To decrypt, the whitening keys change places and alpha joins k1.
module prince_keys (
  input  wire [127:0] key_i,      // {k0, k1}
  input  wire         decrypt_i,
  output wire [ 63:0] first_o,    // whitens the input
  output wire [ 63:0] core_o,     // joins every round constant
  output wire [ 63:0] last_o      // whitens the output
);
  `include "prince_constants.vh"

  wire [63:0] k0       = key_i[127:64];
  wire [63:0] k0_prime = {k0[0], k0[63:2], k0[1] ^ k0[63]};

  assign {first_o, last_o} = decrypt_i ? {k0_prime, k0} : {k0, k0_prime};
  assign core_o = key_i[63:0] ^ (round_constant(11) & {64{decrypt_i}});
endmodule
