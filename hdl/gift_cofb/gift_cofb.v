// GIFT-COFB v1, one round of GIFT-128 a cycle. Banik et al., "GIFT-COFB".
//
// Claim:    none; unprotected.
// Latency:  the datapath needs 42 cycles a block. By default it idles up to the 50 (associated
//           data) and 53 (message) of Rezvani and Diehl; set both parameters to 0 for full speed.
module gift_cofb #(
  parameter integer AdCycles      = 50,
  parameter integer MessageCycles = 53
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
  localparam [5:0] LastConstant = 6'h1A;

  wire pending, nonce, ad, message, last, is_short, empty, input_ends, take;
  wire unused_start, unused_rejected, unused_tag, unused_first;
  wire [15:0] unused_length;
  wire [127:0] key, block, next_y, next_key;

  reg [127:0] y_q, round_key_q;
  reg [63:0]  offset_q;
  reg [5:0]   constant_q;
  reg [2:0]   updates_q;
  reg         busy_q, from_nonce_q;

  // Before a block is fed the offset is doubled, or for a last block tripled up to four times.
  wire        feeds   = ad || (message && !empty);
  wire [2:0]  updates = !feeds ? 3'd0 : 3'd1 + {1'b0, last && ad && input_ends, is_short};
  wire        ready   = !busy_q && updates_q == updates;
  wire [63:0] doubled = {offset_q[62:0], 1'b0} ^ (offset_q[63] ? 64'h1B : 64'd0);
  wire [127:0] feedback = {y_q[63:0] ^ offset_q, y_q[126:64], y_q[127]};

  aead_stream #(.BlockBytes(16), .AdCycles(AdCycles), .MessageCycles(MessageCycles)) u_stream (
    .clk_i(clk_i), .rst_ni(rst_ni),
    .pdi_data_i(pdi_data_i), .pdi_valid_i(pdi_valid_i), .pdi_ready_o(pdi_ready_o),
    .sdi_data_i(sdi_data_i), .sdi_valid_i(sdi_valid_i), .sdi_ready_o(sdi_ready_o),
    .do_data_o(do_data_o), .do_valid_o(do_valid_o), .do_ready_i(do_ready_i), .do_last_o(do_last_o),
    .start_o(unused_start), .rejected_o(unused_rejected), .pending_o(pending), .nonce_o(nonce),
    .ad_o(ad), .message_o(message), .tag_o(unused_tag), .first_o(unused_first), .last_o(last),
    .short_o(is_short), .empty_o(empty), .input_ends_o(input_ends), .length_o(unused_length),
    .take_o(take),
    .rate_i(6'd16), .has_tag_i(1'b1), .key_sh_o(key), .absorb_sh_o(block), .keystream_sh_i(y_q),
    .ready_i(ready)
  );

  gift128_round u_round (
    .state_i(y_q), .key_i(round_key_q), .constant_i(constant_q), .state_o(next_y), .key_o(next_key)
  );

  always @(posedge clk_i) begin
    if (busy_q) begin
      y_q         <= next_y;
      round_key_q <= next_key;
      constant_q  <= {constant_q[4:0], ~(constant_q[5] ^ constant_q[4])};
      if (constant_q == LastConstant) begin
        busy_q <= 1'b0;
        if (from_nonce_q) offset_q <= next_y[127:64];
      end
    end else if (take && (nonce || feeds)) begin
      y_q          <= nonce ? block : block ^ feedback;
      round_key_q  <= key;
      constant_q   <= 6'h01;
      updates_q    <= 3'd0;
      from_nonce_q <= nonce;
      busy_q       <= 1'b1;
    end else if (pending && !ready) begin
      offset_q  <= last ? doubled ^ offset_q : doubled;
      updates_q <= updates_q + 3'd1;
    end
    if (!rst_ni) begin
      busy_q    <= 1'b0;
      updates_q <= 3'd0;
    end
  end
endmodule
