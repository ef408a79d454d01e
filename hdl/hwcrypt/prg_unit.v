// The 2PRG stream cipher: key' = AES(key, 0) and pad = AES(key, 1), side by side.
// With post_process_i the first key is AES(session key, master key) ^ master key.
//
// Latency: six cycles a block, and six for the post-processing.
module prg_unit (
  input  wire         clk_i,
  input  wire         rst_ni,
  input  wire         start_i,
  input  wire [127:0] session_key_i,
  input  wire         post_process_i,
  input  wire [127:0] master_key_i,
  input  wire         advance_i,
  output wire [127:0] pad_o,
  output wire         ready_o
);
  wire [127:0] next_key;
  wire         busy;
  reg          post_processing_q;

  wire         starts_post = start_i && post_process_i;
  wire [127:0] key = start_i ? session_key_i : next_key ^ (master_key_i & {128{post_processing_q}});

  aes_two_rounds #(.Paths(2)) u_aes (
    .clk_i(clk_i), .rst_ni(rst_ni), .load_i(start_i || advance_i || (post_processing_q && !busy)),
    .key_i(key), .data_i({128'd1, master_key_i & {128{starts_post}}}),
    .data_o({pad_o, next_key}), .busy_o(busy)
  );

  assign ready_o = !busy && !post_processing_q;

  always @(posedge clk_i)
    post_processing_q <= rst_ni && (starts_post || (post_processing_q && busy));
endmodule
