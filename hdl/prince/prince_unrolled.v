// PRINCE in one cycle: twelve S-layers between the ports and the output register.
// Borghoff et al., "PRINCE - A Low-latency Block Cipher for Pervasive Computing Applications".
//
// Claim:      none; it leaks.
// Randomness: none.
// Latency:    one cycle; accepts a block, a key and a direction in every cycle.
module prince_unrolled (
  input  wire         clk_i,
  input  wire         rst_ni,
  input  wire         start_i,
  input  wire         decrypt_i,
  input  wire [127:0] key_i,
  input  wire [ 63:0] data_i,
  output reg  [ 63:0] data_o,
  output reg          done_o
);
  `include "prince_constants.vh"

  wire [63:0] first, core, last;

  prince_keys u_keys (
    .key_i    (key_i),
    .decrypt_i(decrypt_i),
    .first_o  (first),
    .core_o   (core),
    .last_o   (last)
  );

  genvar layer, nibble;
  for (layer = 0; layer < 12; layer = layer + 1) begin : g_layer
    wire [63:0] x, y;

    if (layer == 0) begin : g_whiten
      assign x = data_i ^ (first ^ core);
    end else if (layer < 6) begin : g_forward
      wire [63:0] mixed, shifted;

      prince_mix u_mix (.x_i(g_layer[layer-1].y), .y_o(mixed));
      prince_shift_rows u_shift (.x_i(mixed), .y_o(shifted));
      assign x = shifted ^ (core ^ round_constant(layer));
    end else if (layer == 6) begin : g_middle
      prince_mix u_mix (.x_i(g_layer[layer-1].y), .y_o(x));
    end else begin : g_backward
      wire [63:0] keyed = g_layer[layer-1].y ^ (core ^ round_constant(layer - 1));
      wire [63:0] unshifted;

      prince_shift_rows #(.Inverse(1)) u_unshift (.x_i(keyed), .y_o(unshifted));
      prince_mix u_mix (.x_i(unshifted), .y_o(x));
    end

    for (nibble = 0; nibble < 16; nibble = nibble + 1) begin : g_nibble
      prince_sbox #(.Inverse(layer / 6)) u_sbox (.x_i(x[4*nibble +: 4]), .y_o(y[4*nibble +: 4]));
    end
  end

  always @(posedge clk_i) begin
    data_o <= g_layer[11].y ^ (core ^ round_constant(11) ^ last);
    done_o <= rst_ni & start_i;
  end
endmodule
