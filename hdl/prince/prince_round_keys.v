// The keys of the iterative cores, by the S-layer (0 to 11) that is being entered.
module prince_round_keys (
  input  wire [127:0] key_i,
  input  wire         decrypt_i,
  input  wire [  3:0] layer_i,
  output wire [ 63:0] load_key_o,  // for the input
  output wire [ 63:0] round_key_o  // for the layer before; at layer 0, for the output
);
  `include "prince_constants.vh"

  // Layer 6 follows the middle, which has no key.
  function automatic [16*64-1:0] constants_by_layer(input integer layers);
    integer layer;
    for (layer = 0; layer < layers; layer = layer + 1)
      constants_by_layer[64*layer +: 64] =
          round_constant(layer == 0 ? 11 : layer < 6 ? layer : layer - 1);
  endfunction

  localparam [16*64-1:0] Constants = constants_by_layer(16);

  wire [63:0] first, core, last;

  prince_keys u_keys (
    .key_i    (key_i),
    .decrypt_i(decrypt_i),
    .first_o  (first),
    .core_o   (core),
    .last_o   (last)
  );

  assign load_key_o  = first ^ core;
  assign round_key_o = core ^ Constants[{layer_i, 6'd0} +: 64] ^ (last & {64{layer_i == 4'd0}});
endmodule
