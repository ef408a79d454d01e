// TWINE-80 encryption on three shares; the key is not masked.
//
// Claim:      Registered = 1: first-order probing security with glitches and transitions.
//             Registered = 0: none. This is the one-cycle round of Diehl, Abdulgadir, Kaps and
//             Gaj, with one fresh bit per multiplier and no register between the two.
// Assumes:    data_sh_i is shared uniformly, and RndPool is 0 (see rnd_source).
// Randomness: 64 bits in the first cycle of each round, or 16 per cycle with Registered = 0.
// Latency:    72 cycles, or 36 with Registered = 0.
module twine80_ti #(
  parameter integer Registered = 1,
  parameter integer RndPool    = 0
) (
  input  wire         clk_i,
  input  wire         rst_ni,
  input  wire         start_i,
  input  wire [ 79:0] key_i,
  input  wire [191:0] data_sh_i,
  input  wire [(RndPool > 0 ? RndPool : Registered != 0 ? 64 : 16)-1:0] rnd_i,
  output wire [191:0] data_sh_o,
  output wire         done_o
);
  localparam integer Phases  = Registered != 0 ? 2 : 1;
  localparam integer SboxRnd = Registered != 0 ? 8 : 2;

  wire                 load;
  wire [   Phases-1:0] phase;
  wire [          5:0] unused_round;
  wire [         31:0] next_key, round_key;
  wire [8*SboxRnd-1:0] rnd;
  wire [        191:0] mixed_sh, shuffled_sh, state_sh_q;

  round_counter #(.Rounds(36), .Phases(Phases)) u_control (
    .clk_i(clk_i), .rst_ni(rst_ni), .start_i(start_i),
    .load_o(load), .round_o(unused_round), .phase_o(phase), .done_o(done_o)
  );

  rnd_source #(.Width(8 * SboxRnd), .Pool(RndPool)) u_rnd (
    .clk_i(clk_i), .load_i(load), .rnd_i(rnd_i), .rnd_o(rnd)
  );

  twine_key_schedule u_key (
    .clk_i(clk_i), .load_i(load), .step_i(phase[0]), .key_i(key_i), .round_key_o(next_key)
  );

  if (Registered != 0) begin : g_held_key
    reg [31:0] key_q;

    always @(posedge clk_i) if (phase[0]) key_q <= next_key;
    assign round_key = phase[0] ? next_key : key_q;
  end else begin : g_key
    assign round_key = next_key;
  end

  wire [191:0] state_sh = load ? data_sh_i : state_sh_q;

  genvar i, n;
  for (n = 0; n < 8; n = n + 1) begin : g_pair
    wire [11:0] left_sh, substituted_sh;

    twine_sbox_ti #(.Registered(Registered)) u_sbox (
      .clk_i(clk_i), .en_i(phase[0]), .x_sh_i(left_sh ^ {8'd0, round_key[4*n +: 4]}),
      .rnd_i(rnd[SboxRnd*n +: SboxRnd]), .y_sh_o(substituted_sh)
    );

    for (i = 0; i < 3; i = i + 1) begin : g_share
      wire [7:0] pair = state_sh[64*i+8*n +: 8];

      assign left_sh[4*i +: 4] = pair[7:4];
      assign mixed_sh[64*i+8*n +: 8] = {pair[7:4], pair[3:0] ^ substituted_sh[4*i +: 4]};
    end
  end

  for (i = 0; i < 3; i = i + 1) begin : g_share
    twine_shuffle u_shuffle (.x_i(mixed_sh[64*i +: 64]), .y_o(shuffled_sh[64*i +: 64]));
    // The last round has no permutation.
    twine_shuffle #(.Inverse(1)) u_output (
      .x_i(state_sh_q[64*i +: 64]), .y_o(data_sh_o[64*i +: 64])
    );
  end

  share_reg #(.Width(64)) u_state (
    .clk_i(clk_i), .en_i(load | phase[Phases-1]),
    .d_sh_i(Registered != 0 && load ? data_sh_i : shuffled_sh), .q_sh_o(state_sh_q)
  );
endmodule
