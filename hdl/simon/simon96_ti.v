// SIMON 96/96 encryption on three shares, key included, one round per cycle.
// Shahverdi, Taha and Eisenbarth, "Lightweight Side Channel Resistance: Threshold
// Implementations of Simon".
//
// Claim:      first-order probing security with glitches and transitions. The shared round is
//             a Feistel map, hence a permutation of the sharings, hence uniform.
// Assumes:    data_sh_i and key_sh_i are shared uniformly.
// Randomness: none.
// Latency:    52 cycles.
module simon96_ti (
  input  wire         clk_i,
  input  wire         rst_ni,
  input  wire         start_i,
  input  wire [287:0] key_sh_i,
  input  wire [287:0] data_sh_i,
  output wire [287:0] data_sh_o,
  output wire         done_o
);
  wire         load, step;
  wire [  5:0] round;
  wire [143:0] left1_sh, left8_sh, product_sh;
  wire [287:0] state_sh_d;

  round_counter #(.Rounds(52)) u_control (
    .clk_i(clk_i), .rst_ni(rst_ni), .start_i(start_i),
    .load_o(load), .round_o(round), .phase_o(step), .done_o(done_o)
  );

  ti_and #(.Width(48)) u_and (.a_sh_i(left1_sh), .b_sh_i(left8_sh), .z_sh_o(product_sh));

  genvar i;
  for (i = 0; i < 3; i = i + 1) begin : g_share
    wire [47:0] round_key, x, y;

    simon_key_schedule #(.AddsConstants(i == 0 ? 1 : 0)) u_key (
      .clk_i(clk_i), .load_i(load), .step_i(step), .round_i(round),
      .key_i(key_sh_i[96*i +: 96]), .round_key_o(round_key)
    );

    assign {x, y} = load ? data_sh_i[96*i +: 96] : data_sh_o[96*i +: 96];
    assign left1_sh[48*i +: 48] = {x[46:0], x[47]};
    assign left8_sh[48*i +: 48] = {x[39:0], x[47:40]};
    assign state_sh_d[96*i +: 96] = {
      y ^ product_sh[48*i +: 48] ^ {x[45:0], x[47:46]} ^ round_key, x
    };
  end

  share_reg #(.Width(96)) u_state (
    .clk_i(clk_i), .en_i(step), .d_sh_i(state_sh_d), .q_sh_o(data_sh_o)
  );
endmodule
