// Sends headers, result words and the status, and checks a received tag.
// It sees public words only; the data itself goes through aead_buffers.
module aead_writer (
  input  wire        clk_i,
  input  wire        rst_ni,
  input  wire        emit_i,  // a result block enters the buffers
  input  wire        finish_i,
  input  wire        decrypt_i,
  input  wire        has_tag_i,
  input  wire        tag_i,
  input  wire        first_i,
  input  wire [15:0] length_i,
  input  wire [5:0]  bytes_i,
  input  wire        differs_i,  // with check_o, or in the cycle after
  input  wire        do_ready_i,
  output wire        do_valid_o,
  output wire        do_last_o,
  output wire [31:0] public_word_o,
  output wire        idle_o,
  output wire        send_o,
  output wire        check_o,
  output reg  [2:0]  word_o,
  output reg         rejected_o
);
  // One flip-flop a state, so that the handshake comes straight from registers.
  localparam [3:0] Idle = 4'b0000, Header = 4'b0001, Send = 4'b0010, Check = 4'b0100,
                   Status = 4'b1000;
  localparam [7:0] TagHeader = 8'h83;
  localparam [3:0] Plaintext = 4'h4, Ciphertext = 4'h5;

  (* fsm_encoding = "none" *) reg [3:0] state_q;
  reg [7:0]  header_q;
  reg [15:0] length_q;
  reg [5:0]  bytes_q;

  wire last_word = {1'b0, word_o, 2'd0} + 6'd4 >= bytes_q;

  assign idle_o     = state_q == Idle;
  assign send_o     = state_q[1];
  assign check_o    = state_q[2];
  assign do_last_o  = state_q[3];
  assign do_valid_o = state_q[0] | send_o | do_last_o;
  assign public_word_o = ({32{state_q[0]}} & {header_q, 8'd0, length_q})
                       | ({32{do_last_o}} & {3'b111, rejected_o, 28'd0});

  always @(posedge clk_i) begin
    if (differs_i) rejected_o <= 1'b1;
    case (state_q)
      Idle: if (emit_i) begin
        state_q  <= tag_i && decrypt_i ? Check : first_i ? Header : Send;
        header_q <= tag_i ? TagHeader
                          : {decrypt_i ? Plaintext : Ciphertext, 3'b001, decrypt_i | !has_tag_i};
        length_q <= length_i;
        bytes_q  <= bytes_i;
        word_o   <= 3'd0;
      end else if (finish_i) state_q <= Status;
      Header: if (do_ready_i) state_q <= bytes_q == 6'd0 ? Idle : Send;
      Send, Check: if (do_ready_i || check_o) begin
        if (last_word) state_q <= Idle;
        else word_o <= word_o + 3'd1;
      end
      default: if (do_ready_i) begin
        state_q    <= Idle;
        rejected_o <= 1'b0;
      end
    endcase
    if (!rst_ni) begin
      state_q    <= Idle;
      rejected_o <= 1'b0;
    end
  end
endmodule
