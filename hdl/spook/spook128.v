// Spook[128,512,su], version 1. Bellizia et al., "Spook: Sponge-Based Leakage-Resilient
// Authenticated Encryption with a Masked Tweakable Block Cipher".
//
// One 128-bit round serves both primitives. Clyde takes a cycle a round. Shadow fetches,
// transforms and stores each bundle in turn: 12 rounds * 4 bundles * 3 cycles.
//
// Claim:    none; Clyde is not masked, and tags are compared directly, not by inverting Clyde.
// Latency:  145 cycles a block.
// Layout:   inside, byte 0 is at the bottom.
module spook128 (
  input  wire        clk_i,
  input  wire        rst_ni,
  input  wire [31:0] pdi_data_i,
  input  wire        pdi_valid_i,
  output wire        pdi_ready_o,
  input  wire [31:0] sdi_data_i,
  input  wire        sdi_valid_i,
  output wire        sdi_ready_o,
  output wire [31:0] do_data_o,
  output wire        do_valid_o,
  input  wire        do_ready_i,
  output wire        do_last_o
);
  localparam [2:0] Idle = 3'd0, Clyde = 3'd1, Seed = 3'd2, Fetch = 3'd3, Transform = 3'd4,
                   Store = 3'd5;

  wire pending, nonce, ad, message, tag, first, is_short, empty, take;
  wire unused_start, unused_rejected, unused_last, unused_input_ends;
  wire [15:0] unused_length;
  wire [127:0] stream_key, key, substituted, transformed;
  wire [255:0] stream_block, block, keystream;
  wire [511:0] stored, diffused;

  reg [511:0] sponge_q;
  reg [127:0] work_q;
  reg [2:0]   state_q;
  reg [3:0]   round_q;
  reg [1:0]   bundle_q, tweakey_q;
  reg         has_tag_q;

  wire         idle       = state_q == Idle;
  wire         needs_tag  = tag && !has_tag_q;
  wire         last_round = round_q == 4'd11;
  wire         tweaked    = idle ? tag : has_tag_q;
  wire [63:0]  t0         = tweaked ? sponge_q[191:128] : 64'd0;
  wire [63:0]  t1         = tweaked ? {1'b1, sponge_q[254:192]} : 64'd0;
  wire [127:0] tweakey    = key ^ (tweakey_q[1] ? {t0 ^ t1, t1} : tweakey_q[0] ? {t0, t0 ^ t1}
                                                                               : {t1, t0});
  wire [127:0] sum        = stored[511:384] ^ stored[383:256] ^ stored[255:128] ^ stored[127:0];

  aead_stream #(.BlockBytes(32), .PadByte(8'h01)) u_stream (
    .clk_i(clk_i), .rst_ni(rst_ni),
    .pdi_data_i(pdi_data_i), .pdi_valid_i(pdi_valid_i), .pdi_ready_o(pdi_ready_o),
    .sdi_data_i(sdi_data_i), .sdi_valid_i(sdi_valid_i), .sdi_ready_o(sdi_ready_o),
    .do_data_o(do_data_o), .do_valid_o(do_valid_o), .do_ready_i(do_ready_i), .do_last_o(do_last_o),
    .start_o(unused_start), .rejected_o(unused_rejected), .pending_o(pending), .nonce_o(nonce),
    .ad_o(ad), .message_o(message), .tag_o(tag), .first_o(first), .last_o(unused_last),
    .short_o(is_short), .empty_o(empty), .input_ends_o(unused_input_ends), .length_o(unused_length),
    .take_o(take),
    .rate_i(6'd32), .has_tag_i(1'b1), .key_sh_o(stream_key), .absorb_sh_o(stream_block),
    .keystream_sh_i(keystream), .ready_i(idle && !needs_tag)
  );

  aead_byte_swap #(.Bytes(16)) u_key   (.data_i(stream_key), .data_o(key));
  aead_byte_swap #(.Bytes(32)) u_block (.data_i(stream_block), .data_o(block));
  aead_byte_swap #(.Bytes(32)) u_keystream (
    .data_i({sponge_q[255:128], has_tag_q ? work_q : sponge_q[127:0]}), .data_o(keystream)
  );

  spook_round u_round (
    .bundle_i(work_q), .round_i(round_q), .column_i(bundle_q),
    .substituted_o(substituted), .bundle_o(transformed)
  );

  // The last bundle of a step goes straight into the diffusion layer.
  assign stored = {work_q, sponge_q[383:0]};
  genvar j;
  generate
    for (j = 0; j < 4; j = j + 1) begin : g_bundle
      localparam [1:0] Column = j;
      wire [127:0] constant;
      spook_constant u_constant (.round_i(round_q), .column_i(Column), .bundle_o(constant));
      assign diffused[128*j +: 128] = stored[128*j +: 128] ^ sum ^ constant;
    end
  endgenerate

  integer b;
  always @(posedge clk_i) begin
    case (state_q)
      Idle: if (take && nonce) begin
        sponge_q  <= {256'd0, block[127:0], 128'd0};
        work_q    <= block[127:0] ^ tweakey;
        tweakey_q <= 2'd1;
        has_tag_q <= 1'b0;
        state_q   <= Clyde;
      end else if (take && (ad || message) && !empty) begin
        sponge_q[257:0] <= sponge_q[257:0] ^ {is_short, message && first, block};
        state_q         <= Fetch;
      end else if (pending && needs_tag) begin
        work_q    <= sponge_q[127:0] ^ tweakey;
        tweakey_q <= 2'd1;
        has_tag_q <= 1'b1;
        state_q   <= Clyde;
      end
      Clyde: begin
        work_q  <= round_q[0] ? transformed ^ tweakey : transformed;
        round_q <= last_round ? 4'd0 : round_q + 4'd1;
        if (round_q[0]) tweakey_q <= last_round || tweakey_q[1] ? 2'd0 : tweakey_q + 2'd1;
        if (last_round) state_q <= has_tag_q ? Idle : Seed;
      end
      Seed: begin
        sponge_q[511:384] <= work_q;
        state_q           <= Fetch;
      end
      Fetch: begin
        work_q  <= bundle_q[1] ? (bundle_q[0] ? sponge_q[511:384] : sponge_q[383:256])
                               : (bundle_q[0] ? sponge_q[255:128] : sponge_q[127:0]);
        state_q <= Transform;
      end
      Transform: begin
        work_q  <= round_q[0] ? substituted : transformed;
        state_q <= Store;
      end
      default: begin
        for (b = 0; b < 4; b = b + 1) if (bundle_q == b[1:0]) sponge_q[128*b +: 128] <= work_q;
        bundle_q <= bundle_q + 2'd1;
        state_q  <= Fetch;
        if (bundle_q == 2'd3) begin
          if (round_q[0]) sponge_q <= diffused;
          round_q <= last_round ? 4'd0 : round_q + 4'd1;
          if (last_round) state_q <= Idle;
        end
      end
    endcase
    if (!rst_ni) {state_q, round_q, bundle_q, tweakey_q, has_tag_q} <= {Idle, 9'd0};
  end
endmodule
