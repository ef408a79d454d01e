// One share of the key, of the block that comes in, and of the block that goes out.
//
//   result = (block ^ keystream) cut to the block's length
module aead_buffers #(
  parameter integer BlockBytes = 16
) (
  input  wire                    clk_i,
  input  wire [31:0]             sdi_data_i,
  input  wire                    shift_key_i,
  output reg  [127:0]            key_o,
  input  wire [31:0]             pdi_data_i,
  input  wire                    store_i,
  input  wire                    store_zero_i,
  input  wire [2:0]              store_word_i,
  input  wire [8*BlockBytes-1:0] present_i,  // ones over the block's bytes
  input  wire [8*BlockBytes-1:0] keystream_i,
  input  wire                    absorb_result_i,
  output wire [8*BlockBytes-1:0] absorb_o,
  input  wire                    emit_i,
  input  wire                    withhold_i,
  input  wire [2:0]              send_word_i,
  input  wire                    send_i,
  input  wire                    check_i,
  output wire [31:0]             sent_o,
  output wire [31:0]             checked_o
);
  localparam integer Bits = 8 * BlockBytes, Words = BlockBytes / 4;

  reg  [Bits-1:0] in_q, out_q;
  reg  [31:0]     word;
  wire [31:0]     stored = store_zero_i ? 32'd0 : pdi_data_i;
  wire [Bits-1:0] result = (in_q ^ keystream_i) & present_i;
  integer w, r;

  always @(posedge clk_i) begin
    if (shift_key_i) key_o <= {key_o[95:0], sdi_data_i};
    for (w = 0; w < Words; w = w + 1)
      if (store_i && store_word_i == w[2:0]) in_q[Bits-1-32*w -: 32] <= stored;
    if (emit_i) out_q <= withhold_i ? {Bits{1'b0}} : result;
  end

  always @* begin
    word = out_q[Bits-1 -: 32];
    for (r = 1; r < Words; r = r + 1) if (send_word_i == r[2:0]) word = out_q[Bits-1-32*r -: 32];
  end

  assign absorb_o  = absorb_result_i ? result : in_q & present_i;
  assign sent_o    = word & {32{send_i}};
  assign checked_o = word & {32{check_i}};
endmodule
