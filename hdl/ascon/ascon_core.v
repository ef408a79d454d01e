// Ascon-128 v1.2 on any number of shares, but for the quadratic part of its S-boxes (chi).
// Dobraunig, Eichlseder, Mendel and Schlaeffer, "Ascon v1.2".
module ascon_core #(
  parameter integer Shares      = 1,
  parameter integer Sboxes      = 8,  // 8, 16 or 32
  parameter integer WordSerial  = 1,
  parameter integer Latency     = 0,  // cycles from chi_sh_o to chi_sh_i, at most 8
  parameter integer BlockCycles = 0
) (
  input  wire                       clk_i,
  input  wire                       rst_ni,
  input  wire [32*Shares-1:0]       pdi_data_i,
  input  wire                       pdi_valid_i,
  output wire                       pdi_ready_o,
  input  wire [32*Shares-1:0]       sdi_data_i,
  input  wire                       sdi_valid_i,
  output wire                       sdi_ready_o,
  output wire [32*Shares-1:0]       do_data_o,
  output wire                       do_valid_o,
  input  wire                       do_ready_i,
  output wire                       do_last_o,
  output wire                       feed_o,  // chi_sh_o holds a slice
  output wire [5*Sboxes*Shares-1:0] chi_sh_o,
  input  wire [5*Sboxes*Shares-1:0] chi_sh_i
);
  wire nonce, ad, message, tag, first, last, is_short, empty, take;
  wire unused_start, unused_rejected, unused_pending, unused_input_ends;
  wire [15:0] unused_length;
  wire ready, hold, load, load_low, absorb, pad, separate, key_high, key_low, substitute, diffuse;
  wire [7:0]            constant;
  wire [4:0]            word;
  wire [128*Shares-1:0] key_sh;
  wire [64*Shares-1:0]  block_sh, keystream_sh;

  aead_stream #(
    .Shares(Shares), .BlockBytes(8), .AdCycles(BlockCycles), .MessageCycles(BlockCycles)
  ) u_stream (
    .clk_i(clk_i), .rst_ni(rst_ni),
    .pdi_data_i(pdi_data_i), .pdi_valid_i(pdi_valid_i), .pdi_ready_o(pdi_ready_o),
    .sdi_data_i(sdi_data_i), .sdi_valid_i(sdi_valid_i), .sdi_ready_o(sdi_ready_o),
    .do_data_o(do_data_o), .do_valid_o(do_valid_o), .do_ready_i(do_ready_i), .do_last_o(do_last_o),
    .start_o(unused_start), .rejected_o(unused_rejected), .pending_o(unused_pending),
    .nonce_o(nonce), .ad_o(ad), .message_o(message), .tag_o(tag), .first_o(first), .last_o(last),
    .short_o(is_short), .empty_o(empty), .input_ends_o(unused_input_ends), .length_o(unused_length),
    .take_o(take),
    .rate_i(6'd8), .has_tag_i(1'b1), .key_sh_o(key_sh), .absorb_sh_o(block_sh),
    .keystream_sh_i(keystream_sh), .ready_i(ready)
  );

  ascon_control #(.Slices(64 / Sboxes), .Latency(Latency), .WordSerial(WordSerial)) u_control (
    .clk_i(clk_i), .rst_ni(rst_ni), .take_i(take), .nonce_i(nonce), .ad_i(ad), .message_i(message),
    .first_i(first), .last_i(last), .short_i(is_short), .empty_i(empty), .ready_o(ready),
    .load_o(load), .load_low_o(load_low), .absorb_o(absorb), .pad_o(pad), .separate_o(separate),
    .key_high_o(key_high), .key_low_o(key_low), .substitute_o(substitute), .feed_o(feed_o),
    .constant_o(constant), .hold_o(hold), .diffuse_o(diffuse), .word_o(word)
  );

  genvar s;
  generate
    for (s = 0; s < Shares; s = s + 1) begin : g_share
      ascon_share #(.Leader(s == 0), .Sboxes(Sboxes), .WordSerial(WordSerial)) u_state (
        .clk_i(clk_i), .key_i(key_sh[128*s +: 128]), .block_i(block_sh[64*s +: 64]),
        .hold_i(hold), .load_i(load), .load_low_i(load_low), .absorb_i(absorb),
        .pad_i(pad), .separate_i(separate), .key_high_i(key_high), .key_low_i(key_low),
        .substitute_i(substitute), .constant_i(constant), .diffuse_i(diffuse), .word_i(word),
        .tag_i(tag), .first_i(first), .chi_o(chi_sh_o[5*Sboxes*s +: 5*Sboxes]),
        .chi_i(chi_sh_i[5*Sboxes*s +: 5*Sboxes]), .keystream_o(keystream_sh[64*s +: 64])
      );
    end
  endgenerate
endmodule
