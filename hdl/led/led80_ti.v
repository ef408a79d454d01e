// LED-80 encryption on three shares, with PRESENT's shared S-box; the key is not masked.
//
// Claim:      Registered = 1: first-order probing security with glitches and transitions.
//             Registered = 0: none. This is the one-cycle round of Diehl, Abdulgadir, Kaps and
//             Gaj, with no register between the S-box's two quadratic layers.
// Assumes:    data_sh_i is shared uniformly, and is zero again after the start cycle.
// Randomness: none.
// Latency:    96 cycles, or 48 with Registered = 0.
//
// The state and the S-boxes' register take turns, and the idle one is wiped, so that no logic
// sees a sharing right after its own predecessor.
module led80_ti #(
  parameter integer Registered = 1
) (
  input  wire         clk_i,
  input  wire         rst_ni,
  input  wire         start_i,
  input  wire [ 79:0] key_i,
  input  wire [191:0] data_sh_i,
  output wire [191:0] data_sh_o,
  output wire         done_o
);
  localparam integer Phases = Registered != 0 ? 2 : 1;

  wire              load;
  wire [Phases-1:0] phase;
  wire [       1:0] round;
  wire [       3:0] unused_step_number;
  wire [      63:0] addend, final_key;
  wire [     191:0] substituted_sh, state_sh_d, state_sh_q;

  round_counter #(.Rounds(48), .Phases(Phases)) u_control (
    .clk_i(clk_i), .rst_ni(rst_ni), .start_i(start_i),
    .load_o(load), .round_o({unused_step_number, round}), .phase_o(phase), .done_o(done_o)
  );

  led_addend u_addend (
    .clk_i(clk_i), .load_i(load), .step_i(phase[0]), .round_i(round), .key_i(key_i),
    .addend_o(addend), .final_key_o(final_key)
  );

  wire [191:0] keyed_sh = (load ? data_sh_i : state_sh_q) ^ {128'd0, addend};

  present_sbox_layer_ti #(.Registered(Registered)) u_sboxes (
    .clk_i(clk_i), .en_i(phase[0]), .x_sh_i(keyed_sh), .y_sh_o(substituted_sh)
  );

  genvar i;
  for (i = 0; i < 3; i = i + 1) begin : g_share
    led_mix u_mix (.x_i(substituted_sh[64*i +: 64]), .y_o(state_sh_d[64*i +: 64]));
  end

  share_reg #(.Width(64), .Wipe(1)) u_state (
    .clk_i(clk_i), .en_i(phase[Phases-1]), .d_sh_i(state_sh_d), .q_sh_o(state_sh_q)
  );

  assign data_sh_o = state_sh_q ^ {128'd0, final_key};
endmodule
