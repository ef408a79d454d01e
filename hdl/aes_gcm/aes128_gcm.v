// AES-128-GCM with a 12-byte nonce (NIST SP 800-38D): a byte-serial AES beside a bit-serial GHASH.
//
// Claim:    none; unprotected.
// Latency:  129 cycles a block of associated data, and 201 a message block. By default the latter
//           idles up to the 205 that Rezvani and Diehl's throughput implies.
module aes128_gcm #(
  parameter integer MessageCycles = 205
) (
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
  wire pending, nonce, ad, message, tag, first, last, empty, take;
  wire unused_start, unused_rejected, unused_short, unused_input_ends;
  wire [15:0] length;
  wire         aes_busy, hash_busy;
  wire [127:0] key, block, encrypted, hash;

  reg [127:0] subkey_q;
  reg [95:0]  nonce_q;
  reg [15:0]  ad_bytes_q, message_bytes_q;
  reg [12:0]  counter_q;  // a segment has at most 4096 blocks
  reg         awaits_subkey_q, started_q, lengths_hashed_q;

  // started_q: the AES holds, or is working on, the pad of the next message block or the tag.
  wire needs_pad    = tag || (message && !empty);
  wire aes_free     = !aes_busy && !awaits_subkey_q;
  wire start_subkey = take && nonce;
  wire start_pad    = (pending && needs_pad && !started_q && aes_free)
                      || (take && message && !last);
  wire hash_lengths = pending && tag && !lengths_hashed_q && !hash_busy && !awaits_subkey_q;
  wire ready        = aes_free && !hash_busy && (started_q || !needs_pad)
                      && (lengths_hashed_q || !tag);

  aead_stream #(.BlockBytes(16), .PadByte(8'h00), .AbsorbCiphertext(1'b1),
                .MessageCycles(MessageCycles)) u_stream (
    .clk_i(clk_i), .rst_ni(rst_ni),
    .pdi_data_i(pdi_data_i), .pdi_valid_i(pdi_valid_i), .pdi_ready_o(pdi_ready_o),
    .sdi_data_i(sdi_data_i), .sdi_valid_i(sdi_valid_i), .sdi_ready_o(sdi_ready_o),
    .do_data_o(do_data_o), .do_valid_o(do_valid_o), .do_ready_i(do_ready_i), .do_last_o(do_last_o),
    .start_o(unused_start), .rejected_o(unused_rejected), .pending_o(pending), .nonce_o(nonce),
    .ad_o(ad), .message_o(message), .tag_o(tag), .first_o(first), .last_o(last),
    .short_o(unused_short), .empty_o(empty), .input_ends_o(unused_input_ends), .length_o(length),
    .take_o(take),
    .rate_i(6'd16), .has_tag_i(1'b1), .key_sh_o(key), .absorb_sh_o(block),
    .keystream_sh_i(tag ? encrypted ^ hash : encrypted), .ready_i(ready)
  );

  aes_one_sbox u_aes (
    .clk_i(clk_i), .rst_ni(rst_ni), .start_i(start_subkey || start_pad), .key_i(key),
    .data_i(nonce ? 128'd0 : {nonce_q, 19'd0, tag ? 13'd1 : counter_q}),
    .data_o(encrypted), .busy_o(aes_busy)
  );

  ghash_serial u_ghash (
    .clk_i(clk_i), .rst_ni(rst_ni), .clear_i(start_subkey),
    .absorb_i(hash_lengths || (take && (ad || message) && !empty)),
    .block_i(tag ? {45'd0, ad_bytes_q, 48'd0, message_bytes_q, 3'd0} : block),
    .subkey_i(subkey_q), .hash_o(hash), .busy_o(hash_busy)
  );

  always @(posedge clk_i) begin
    if (awaits_subkey_q && !aes_busy) {subkey_q, awaits_subkey_q} <= {encrypted, 1'b0};
    if (take && first && ad) ad_bytes_q <= length;
    if (take && first && message) message_bytes_q <= length;
    if (take || start_pad) started_q <= start_pad;
    if (start_pad) counter_q <= counter_q + 13'd1;
    if (hash_lengths) lengths_hashed_q <= 1'b1;
    if (start_subkey) begin
      nonce_q          <= block[127:32];
      counter_q        <= 13'd2;
      awaits_subkey_q  <= 1'b1;
      lengths_hashed_q <= 1'b0;
    end
    if (!rst_ni) awaits_subkey_q <= 1'b0;
  end
endmodule
