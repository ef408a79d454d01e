// ISAP v2.0 on Keccak-p[400], with rates and rounds chosen for each message.
// Dobraunig et al., "ISAP v2.0".
//
// Latency: 1 + ceil(rounds / 3) cycles for each call of the permutation.
// Layout:  byte 0 is on top.
module isap_unit (
  input  wire         clk_i,
  input  wire         rst_ni,
  input  wire         configure_i,
  input  wire [27:0]  settings_i,  // {log2 of re-keying bits, rate in bytes, sH, sB, sE, sK}
  output wire [5:0]   rate_o,
  input  wire [127:0] key_i,
  input  wire         has_tag_i,
  input  wire         rejected_i,
  input  wire         pending_i,
  input  wire         take_i,
  input  wire         nonce_i,
  input  wire         ad_i,
  input  wire         message_i,
  input  wire         tag_i,
  input  wire         first_i,
  input  wire         last_i,
  input  wire         short_i,
  input  wire         empty_i,
  input  wire [159:0] block_i,
  output wire [159:0] keystream_o,
  output wire         ready_o
);
  localparam [27:0] IsapK128a = {3'd0, 5'd18, 5'd16, 5'd1, 5'd8, 5'd8};  // what zero stands for

  reg [399:0] state_q, parked_q;
  reg [127:0] nonce_q, rekey_input_q;
  reg [27:0]  settings_q;

  wire         begin_mac, absorb, separate, pad, swap, begin_rekey, rekey, end_rekey;
  wire [4:0]   left;
  wire [399:0] permuted;

  wire [2:0]  rekey_log2 = settings_q[27:25];
  wire [7:0]  rekey_bits = 8'd1 << rekey_log2;
  wire [55:0] instance_id = {8'd128, settings_q[24:20], 3'd0, rekey_bits,
                             3'd0, settings_q[19:15], 3'd0, settings_q[14:10],
                             3'd0, settings_q[9:5], 3'd0, settings_q[4:0]};

  reg [127:0] chunk_mask, rest;
  integer     n;
  always @* begin
    {chunk_mask, rest} = 256'd0;
    for (n = 0; n < 8; n = n + 1)
      if (rekey_bits[n]) begin
        chunk_mask = chunk_mask | ~({128{1'b1}} >> (1 << n));
        rest       = rest | (rekey_input_q << (1 << n));
      end
  end

  wire [159:0] added = (block_i & {160{absorb}}) | {pad, 159'd0}
                     | {rekey_input_q & chunk_mask & {128{rekey}}, 32'd0};

  assign rate_o      = {1'b0, settings_q[24:20]};
  assign keystream_o = state_q[399:240];

  isap_control u_control (
    .clk_i(clk_i), .rst_ni(rst_ni), .rounds_i(settings_q[19:0]), .rekey_log2_i(rekey_log2),
    .has_tag_i(has_tag_i), .rejected_i(rejected_i), .pending_i(pending_i), .take_i(take_i),
    .nonce_i(nonce_i), .ad_i(ad_i), .message_i(message_i), .tag_i(tag_i), .first_i(first_i),
    .last_i(last_i), .short_i(short_i), .empty_i(empty_i), .ready_o(ready_o), .left_o(left),
    .begin_mac_o(begin_mac), .absorb_o(absorb), .separate_o(separate), .pad_o(pad), .swap_o(swap),
    .begin_rekey_o(begin_rekey), .rekey_o(rekey), .end_rekey_o(end_rekey)
  );

  keccak400_three_rounds u_keccak (.state_i(state_q), .left_i(left), .state_o(permuted));

  always @(posedge clk_i) begin
    if (configure_i) settings_q <= settings_i == 28'd0 ? IsapK128a : settings_i;
    if (begin_mac) nonce_q <= block_i[159:32];
    if (begin_rekey || swap) parked_q <= state_q;

    if (begin_rekey) rekey_input_q <= tag_i ? state_q[399:272] : nonce_q;
    else if (rekey) rekey_input_q <= rest;

    if (left != 5'd0) state_q <= permuted;
    else if (begin_mac) state_q <= {block_i[159:32], 8'd1, instance_id, 208'd0};
    else if (begin_rekey) state_q <= {key_i, tag_i ? 8'd2 : 8'd3, instance_id, 208'd0};
    else if (end_rekey) state_q[271:0] <= tag_i ? parked_q[271:0] : {state_q[271:128], nonce_q};
    else state_q <= (swap ? parked_q : state_q) ^ {added, 239'd0, separate};
  end
endmodule
