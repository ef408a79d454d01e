// SpoC-64, one Simeck round a cycle. AlTawy et al., "SpoC: An Authenticated Cipher Submission to
// the NIST LWC Competition".
//
// Claim:    none; unprotected.
// Latency:  109 cycles a block. By default a message block idles up to the 111 of Rezvani and
//           Diehl; set MessageCycles to 0 for full speed.
module spoc64 #(
  parameter integer MessageCycles = 111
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
  wire nonce, ad, message, tag, first, last, is_short, empty, input_ends, take;
  wire unused_start, unused_rejected, unused_pending;
  wire [15:0] unused_length;
  wire [127:0] key;
  wire [63:0]  block;
  wire [191:0] next_state;

  reg [191:0] state_q;
  reg [4:0]   step_q;
  reg [2:0]   round_q;
  reg         busy_q;

  wire [63:0] rate = {state_q[191:160], state_q[95:64]};
  wire [63:0] mask = {state_q[143:112], state_q[47:16]};
  // The permutation that the next block or the tag needs starts as soon as a block is absorbed.
  wire [3:0]  control = {last && input_ends, message, ad, is_short};

  aead_stream #(.BlockBytes(8), .TagBytes(8), .MessageCycles(MessageCycles)) u_stream (
    .clk_i(clk_i), .rst_ni(rst_ni),
    .pdi_data_i(pdi_data_i), .pdi_valid_i(pdi_valid_i), .pdi_ready_o(pdi_ready_o),
    .sdi_data_i(sdi_data_i), .sdi_valid_i(sdi_valid_i), .sdi_ready_o(sdi_ready_o),
    .do_data_o(do_data_o), .do_valid_o(do_valid_o), .do_ready_i(do_ready_i), .do_last_o(do_last_o),
    .start_o(unused_start), .rejected_o(unused_rejected), .pending_o(unused_pending),
    .nonce_o(nonce), .ad_o(ad), .message_o(message), .tag_o(tag), .first_o(first), .last_o(last),
    .short_o(is_short), .empty_o(empty), .input_ends_o(input_ends), .length_o(unused_length),
    .take_o(take),
    .rate_i(6'd8), .has_tag_i(1'b1), .key_sh_o(key), .absorb_sh_o(block),
    .keystream_sh_i(tag ? mask : rate), .ready_i(!busy_q)
  );

  sliscp_round u_round (
    .state_i(state_q), .step_i(step_q), .round_i(round_q), .state_o(next_state)
  );

  always @(posedge clk_i) begin
    if (busy_q) begin
      state_q <= next_state;
      round_q <= round_q + 3'd1;
      if (round_q == 3'd5) begin
        round_q <= 3'd0;
        step_q  <= step_q + 5'd1;
        busy_q  <= step_q != 5'd17;
      end
    end else if (take && !tag && !empty) begin
      if (nonce && first)
        state_q <= {block[63:32], key[79:64], key[127:80], block[31:0], key[15:0], key[63:16]};
      else
        state_q <= state_q ^ {control, 44'd0, block[63:32], 64'd0, block[31:0], 16'd0};
      step_q  <= 5'd0;
      round_q <= 3'd0;
      busy_q  <= 1'b1;
    end
    if (!rst_ni) busy_q <= 1'b0;
  end
endmodule
