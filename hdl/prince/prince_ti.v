// Round-based PRINCE, encrypting and decrypting, in any sharing of prince_sbox_ti.
// Bozilov, Knezevic and Nikov, "Optimized Threshold Implementations".
//
// Claim:      no univariate leak of the data up to order Order. The key is not masked.
// Assumes:    data_sh_i is shared uniformly in the start cycle and zero afterwards, for the load
//             multiplexer would see it beside its own successors. The core stores no key:
//             key_i and decrypt_i hold from start_i to done_o, both included.
// Randomness: 16 times the S-box's, in every cycle.
// Latency:    12 times the S-box's. data_sh_o is valid while done_o is high, for one cycle, in
//             which the next start is accepted.
// Layout:     share i occupies [64*i +: 64].
module prince_ti #(
  parameter integer Order     = 1,
  parameter integer Shares    = 2,
  parameter integer Quadratic = 1
) (
  input  wire                                                  clk_i,
  input  wire                                                  rst_ni,
  input  wire                                                  start_i,
  input  wire                                                  decrypt_i,
  input  wire [                                         127:0] key_i,
  input  wire [                                 64*Shares-1:0] data_sh_i,
  input  wire [random_width(Order, Shares, Quadratic, 16)-1:0] rnd_i,
  output wire [                                 64*Shares-1:0] data_sh_o,
  output wire                                                  done_o
);
  `include "prince_sharing.vh"

  localparam integer Phases = sbox_cycles(Order, Shares, Quadratic);
  localparam integer Fresh  = random_width(Order, Shares, Quadratic, 1);

  wire              load;
  wire [       3:0] layer;  // in phase 0, the S-layer that is being entered
  wire [Phases-1:0] phase;
  wire [      63:0] load_key, round_key;

  round_counter #(.Rounds(12), .Phases(Phases)) u_counter (
    .clk_i  (clk_i),
    .rst_ni (rst_ni),
    .start_i(start_i),
    .load_o (load),
    .round_o(layer),
    .phase_o(phase),
    .done_o (done_o)
  );

  prince_round_keys u_keys (
    .key_i      (key_i),
    .decrypt_i  (decrypt_i),
    .layer_i    (layer),
    .load_key_o (load_key),
    .round_key_o(round_key)
  );

  wire       forward            = phase[0] && layer != 4'd0 && layer < 4'd6;
  wire       middle_or_backward = phase[0] && layer >= 4'd6;
  wire       first_half         = layer <= 4'd6;
  wire [1:0] feedback           = Phases == 6 ? {phase[4%Phases], phase[2%Phases]} : 2'b00;

  wire [64*Shares-1:0] x_sh, y_sh;

  genvar i, nibble;
  for (i = 0; i < Shares; i = i + 1) begin : g_share
    prince_linear #(.First(i == 0)) u_linear (
      .load_i              (load),
      .forward_i           (forward),
      .middle_or_backward_i(middle_or_backward),
      .first_half_i        (first_half),
      .load_key_i          (load_key),
      .round_key_i         (round_key),
      .data_i              (data_sh_i[64*i +: 64]),
      .y_i                 (y_sh[64*i +: 64]),
      .x_o                 (x_sh[64*i +: 64]),
      .data_o              (data_sh_o[64*i +: 64])
    );
  end

  for (nibble = 0; nibble < 16; nibble = nibble + 1) begin : g_nibble
    wire [4*Shares-1:0] x, y;

    for (i = 0; i < Shares; i = i + 1) begin : g_gather
      assign x[4*i +: 4] = x_sh[64*i+4*nibble +: 4];
      assign y_sh[64*i+4*nibble +: 4] = y[4*i +: 4];
    end

    prince_sbox_ti #(.Order(Order), .Shares(Shares), .Quadratic(Quadratic)) u_sbox (
      .clk_i     (clk_i),
      .feedback_i(feedback),
      .x_sh_i    (x),
      .rnd_i     (rnd_i[(Fresh > 1 ? Fresh * nibble : 0) +: Fresh]),
      .y_sh_o    (y)
    );
  end
endmodule
