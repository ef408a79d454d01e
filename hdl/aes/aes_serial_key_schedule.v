// AES-128's key schedule, a word at a time, with one S-box of its own. Unmasked.
module aes_serial_key_schedule (
  input  wire         clk_i,
  input  wire         load_i,
  input  wire [127:0] key_i,
  input  wire         step_i,    // word_o is taken
  input  wire [  5:0] column_i,  // 0 to 39: word_o is word column_i + 4 of the expanded key
  input  wire [  1:0] byte_i,    // 1, 2, 3, 0 in the four cycles up to a round's first step
  output wire [ 31:0] word_o
);
  reg  [127:0] words_q;  // the last four, the newest lowest
  reg  [ 23:0] collected_q;
  wire [ 31:0] newest = words_q[31:0];
  wire [  7:0] substituted, rcon;

  aes_sbox u_sbox (.x_i(newest[{~byte_i, 3'b000} +: 8]), .y_o(substituted));
  aes_rcon u_rcon (.round_i(column_i[5:2]), .rcon_o(rcon));

  wire [31:0] first = {collected_q, substituted} ^ {rcon, 24'd0};

  assign word_o = words_q[127:96] ^ (column_i[1:0] == 2'd0 ? first : newest);

  always @(posedge clk_i) begin
    collected_q <= {collected_q[15:0], substituted};
    if (load_i) words_q <= key_i;
    else if (step_i) words_q <= {words_q[95:0], word_o};
  end
endmodule
