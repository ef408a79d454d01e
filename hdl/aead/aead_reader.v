// Parses instructions and segment headers, and cuts each segment into blocks.
// It sees public words only; the data itself goes through aead_buffers.
//
// An empty segment gives one block of no bytes. An encryption ends with a tag segment of zeros
// that is made up here, so that a cipher treats both directions alike.
module aead_reader #(
  parameter integer BlockBytes = 16,
  parameter integer TagBytes   = 16
) (
  input  wire        clk_i,
  input  wire        rst_ni,
  input  wire [31:0] pdi_data_i,
  input  wire        pdi_valid_i,
  output wire        pdi_ready_o,
  input  wire        sdi_valid_i,
  output wire        sdi_ready_o,
  input  wire [5:0]  rate_i,
  input  wire        has_tag_i,
  input  wire        take_i,
  input  wire        writer_idle_i,
  output wire        start_o,
  output wire        finish_o,
  output wire        shift_key_o,
  output wire        store_o,
  output wire        made_up_o,
  output reg  [2:0]  word_o,
  output wire        pending_o,
  output reg         decrypt_o,
  output reg  [3:0]  kind_o,
  output reg  [15:0] left_o,  // bytes of the segment, from this block on
  output reg  [5:0]  bytes_o,
  output reg         first_o,
  output reg         last_o,
  output reg         short_o,
  output reg         input_ends_o
);
  localparam [2:0] Instruction = 3'd0, Key = 3'd1, Header = 3'd2, Fill = 3'd3, Offer = 3'd4,
                   Finish = 3'd5;
  localparam [3:0] ActivateKey = 4'h7;
  localparam [3:0] Tag = 4'h8, Nonce = 4'hD;
  localparam [5:0] FixedRate = BlockBytes < 16 ? BlockBytes[5:0] : 6'd16;

  reg [2:0] state_q;
  reg       final_segment_q;

  wire       unused_header = ^{pdi_data_i[27], pdi_data_i[25], pdi_data_i[23:16]};
  wire       activates     = pdi_data_i[31:28] == ActivateKey;
  wire [5:0] rate          = kind_o == Nonce || kind_o == Tag ? FixedRate : rate_i;
  wire       last          = left_o <= {10'd0, rate};
  wire [5:0] bytes         = last ? left_o[5:0] : rate;
  wire       reads         = !made_up_o && left_o != 16'd0;

  assign made_up_o   = kind_o == Tag && !decrypt_o;
  assign pdi_ready_o = state_q == Instruction || state_q == Header || (state_q == Fill && reads);
  assign sdi_ready_o = state_q == Key;
  assign start_o     = state_q == Instruction && pdi_valid_i && !activates;
  assign finish_o    = state_q == Finish && writer_idle_i;
  assign shift_key_o = state_q == Key && sdi_valid_i && word_o >= 3'd2;  // past the two headers
  assign store_o     = state_q == Fill && (pdi_valid_i || !reads);
  assign pending_o   = state_q == Offer;

  always @(posedge clk_i) begin
    case (state_q)
      Instruction: if (pdi_valid_i) begin
        state_q      <= activates ? Key : Header;
        decrypt_o    <= pdi_data_i[28];
        input_ends_o <= 1'b0;
        word_o       <= 3'd0;
      end
      Key: if (sdi_valid_i) begin
        word_o <= word_o + 3'd1;
        if (word_o == 3'd5) state_q <= Instruction;
      end
      Header: if (pdi_valid_i) begin
        state_q         <= Fill;
        kind_o          <= pdi_data_i[31:28];
        input_ends_o    <= input_ends_o | pdi_data_i[26];
        final_segment_q <= pdi_data_i[24];
        left_o          <= pdi_data_i[15:0];
        first_o         <= 1'b1;
      end
      Fill: if (store_o) begin
        word_o  <= word_o + 3'd1;
        bytes_o <= bytes;
        last_o  <= last;
        short_o <= bytes != rate;
        if ({1'b0, word_o, 2'd0} + 6'd4 >= bytes) state_q <= Offer;
      end
      Offer: if (take_i) begin
        word_o  <= 3'd0;
        first_o <= 1'b0;
        left_o  <= left_o - {10'd0, bytes_o};
        if (!last_o) state_q <= Fill;
        else if (!final_segment_q) state_q <= Header;
        else if (decrypt_o || !has_tag_i || kind_o == Tag) state_q <= Finish;
        else begin
          state_q <= Fill;
          kind_o  <= Tag;
          left_o  <= TagBytes[15:0];
          first_o <= 1'b1;
        end
      end
      default: if (writer_idle_i) state_q <= Instruction;
    endcase
    if (!rst_ni) state_q <= Instruction;
  end
endmodule
