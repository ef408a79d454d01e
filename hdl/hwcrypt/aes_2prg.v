// The 2PRG stream cipher of Schilling et al., "High Speed ASIC Implementations of
// Leakage-Resilient Cryptography". The key on sdi is the session key; there is no nonce or tag.
//
// Claim:    each key encrypts two constants only. The circuit itself is unprotected.
// Assumes:  a new session key for each message.
// Latency:  six cycles for 16 bytes.
module aes_2prg (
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
  wire start, last, take;
  wire unused_rejected, unused_pending, unused_nonce, unused_ad, unused_message, unused_tag,
       unused_first, unused_short, unused_empty, unused_input_ends;
  wire [15:0] unused_length;
  wire         ready;
  wire [127:0] key, pad, unused_block;

  aead_stream #(.BlockBytes(16)) u_stream (
    .clk_i(clk_i), .rst_ni(rst_ni),
    .pdi_data_i(pdi_data_i), .pdi_valid_i(pdi_valid_i), .pdi_ready_o(pdi_ready_o),
    .sdi_data_i(sdi_data_i), .sdi_valid_i(sdi_valid_i), .sdi_ready_o(sdi_ready_o),
    .do_data_o(do_data_o), .do_valid_o(do_valid_o), .do_ready_i(do_ready_i), .do_last_o(do_last_o),
    .start_o(start), .rejected_o(unused_rejected), .pending_o(unused_pending),
    .nonce_o(unused_nonce), .ad_o(unused_ad), .message_o(unused_message), .tag_o(unused_tag),
    .first_o(unused_first), .last_o(last), .short_o(unused_short), .empty_o(unused_empty),
    .input_ends_o(unused_input_ends), .length_o(unused_length), .take_o(take),
    .rate_i(6'd16), .has_tag_i(1'b0), .key_sh_o(key), .absorb_sh_o(unused_block),
    .keystream_sh_i(pad), .ready_i(ready)
  );

  prg_unit u_aes_unit (
    .clk_i(clk_i), .rst_ni(rst_ni), .start_i(start), .session_key_i(key), .post_process_i(1'b0),
    .master_key_i(128'd0), .advance_i(take && !last), .pad_o(pad), .ready_o(ready)
  );
endmodule
