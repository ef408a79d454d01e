// AES-128 encryption with one S-box. A round takes 16 cycles for the state's bytes, then four in
// which MixColumns takes a column and the key schedule a byte.
//
// Latency: busy for the 200 cycles after start_i; data_o then holds until the next start.
module aes_one_sbox (
  input  wire         clk_i,
  input  wire         rst_ni,
  input  wire         start_i,
  input  wire [127:0] key_i,
  input  wire [127:0] data_i,
  output wire [127:0] data_o,
  output reg          busy_o
);
  reg  [127:0] state_q, key_q, shifted;
  reg  [4:0]   step_q;
  reg  [3:0]   round_q;
  wire [31:0]  mixed;
  wire [7:0]   substituted, rcon;
  integer      n;

  wire         last_round = round_q == 4'd9;
  wire [3:0]   key_index  = step_q[4] ? {2'b11, step_q[1:0] + 2'd1} : step_q[3:0];
  wire [7:0]   key_byte   = key_q[{~key_index, 3'd0} +: 8];
  wire [127:0] advanced   = {state_q[119:0], substituted};
  wire [7:0]   new_byte   = key_q[127:120] ^ substituted ^ (step_q[1:0] == 2'd0 ? rcon : 8'd0);
  wire [31:0]  word0      = {key_q[119:96], new_byte};
  wire [31:0]  word1      = key_q[95:64] ^ word0;
  wire [31:0]  word2      = key_q[63:32] ^ word1;
  wire [31:0]  word3      = key_q[31:0] ^ word2;

  aes_sbox u_sbox (.x_i(step_q[4] ? key_byte : key_byte ^ state_q[127:120]), .y_o(substituted));
  aes_mix_column u_mix (.x_i(state_q[127:96]), .y_o(mixed));
  aes_rcon u_rcon (.round_i(round_q), .rcon_o(rcon));

  always @*
    for (n = 0; n < 16; n = n + 1) shifted[127-8*n -: 8] = advanced[127-8*(5*n % 16) -: 8];

  assign data_o = state_q ^ key_q;

  always @(posedge clk_i) begin
    if (start_i) begin
      {state_q, key_q}          <= {data_i, key_i};
      {busy_o, round_q, step_q} <= {1'b1, 9'd0};
    end else if (busy_o) begin
      step_q <= step_q + 5'd1;
      if (!step_q[4]) state_q <= step_q[3:0] == 4'd15 ? shifted : advanced;
      else begin
        if (!last_round) state_q <= {state_q[95:0], mixed};
        key_q[127:96] <= word0;
        if (step_q[1:0] == 2'd3) begin
          key_q[95:0]               <= {word1, word2, word3};
          {busy_o, round_q, step_q} <= {!last_round, round_q + 4'd1, 5'd0};
        end
      end
    end
    if (!rst_ni) busy_o <= 1'b0;
  end
endmodule
