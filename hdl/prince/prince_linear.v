// One share of everything between two S-layers of the iterative cores.
//
// The S-boxes compute only the inverse S-box. The forward one is E, inverse, E for an affine E:
//
//   load       x = E(data ^ load key)
//   forward    x = E(SR(M'(E(y))) ^ round key)
//   middle     x = M'(E(y))
//   backward   x = M'(SRinv(y ^ round key))
//
// With none of them selected x is a constant, which wipes the S-boxes' registers.
module prince_linear #(
  parameter [0:0] First = 1  // share 0 takes the keys and the constants
) (
  input  wire        load_i,
  input  wire        forward_i,
  input  wire        middle_or_backward_i,
  input  wire        first_half_i,  // y_i comes from one of the first six S-layers
  input  wire [63:0] load_key_i,
  input  wire [63:0] round_key_i,
  input  wire [63:0] data_i,
  input  wire [63:0] y_i,
  output wire [63:0] x_o,
  output wire [63:0] data_o
);
  localparam [63:0] E = 64'hB8A93021EDFC6574;

  wire [63:0] load_key  = First ? load_key_i : 64'd0;
  wire [63:0] round_key = First ? round_key_i : 64'd0;
  wire [63:0] substituted, unshifted, mixed, shifted, entering;

  assign data_o = y_i ^ round_key;

  prince_affine #(.Table(E), .Nibbles(16), .Constants({16{First}})) u_leave (
    .x_i(y_i),
    .y_o(substituted)
  );
  prince_shift_rows #(.Inverse(1)) u_unshift (.x_i(data_o), .y_o(unshifted));
  prince_mix u_mix (.x_i(first_half_i ? substituted : unshifted), .y_o(mixed));
  prince_shift_rows u_shift (.x_i(mixed), .y_o(shifted));
  prince_affine #(.Table(E), .Nibbles(16), .Constants({16{First}})) u_enter (
    .x_i({64{load_i}} & (data_i ^ load_key) | {64{forward_i}} & (shifted ^ round_key)),
    .y_o(entering)
  );

  assign x_o = middle_or_backward_i ? mixed : entering;
endmodule
