// Byte-serial AES-128 on any number of shares, around an outside S-box of five stages.
//
// A round feeds the S-box for 16 cycles and stalls for one. With the load cycle, and four
// more for the last bytes to come back, a block takes 175. The key goes into share 0.
module aes_serial_core #(
  parameter integer Shares = 1
) (
  input  wire                  clk_i,
  input  wire                  rst_ni,
  input  wire                  start_i,
  input  wire [         127:0] key_i,
  input  wire [Shares*128-1:0] data_sh_i,
  output wire                  load_o,
  output wire [  Shares*8-1:0] to_sbox_sh_o,
  input  wire [  Shares*8-1:0] from_sbox_sh_i,
  output wire [Shares*128-1:0] data_sh_o,
  output reg                   done_o
);
  reg       busy_q;
  reg [4:0] tick_q;    // 0 to 16 in each round
  reg [1:0] round_q;   // of the bytes being read, from 1, modulo 4
  reg [5:0] column_q;  // the next to be written, 0 to 39

  // A column is complete when its last byte leaves the S-box. A round's fourth column is
  // complete only in the cycle in which the next round needs its last byte.
  wire overlap = tick_q == 5'd3 && column_q[1:0] == 2'd3;
  wire write   = overlap || tick_q == 5'd8 || tick_q == 5'd12 || tick_q == 5'd16;
  wire finish  = write && column_q == 6'd39;

  assign load_o = start_i & ~busy_q & rst_ni;

  always @(posedge clk_i) begin
    busy_q <= rst_ni & (busy_q | start_i) & ~finish;
    done_o <= rst_ni & busy_q & finish;
    if (!rst_ni || !busy_q || finish) begin
      {tick_q, round_q, column_q} <= {5'd0, 2'd1, 6'd0};
    end else begin
      tick_q <= tick_q[4] ? 5'd0 : tick_q + 5'd1;
      if (tick_q[4]) round_q <= round_q + 2'd1;
      if (write) column_q <= column_q + 6'd1;
    end
  end

  wire [ 1:0] read_slot   = tick_q[3:2] + round_q * tick_q[1:0];
  wire [ 1:0] write_round = column_q[3:2] + 2'd1;
  wire [15:0] write_bytes;
  wire [31:0] key_word;

  genvar n, i;
  for (n = 0; n < 16; n = n + 1) begin : g_byte
    assign write_bytes[n] = write && column_q[1:0] + write_round * n[1:0] == n[3:2];
  end

  aes_serial_key_schedule u_key (
    .clk_i(clk_i), .load_i(load_o), .key_i(key_i), .step_i(write), .column_i(column_q),
    .byte_i(tick_q[1:0]), .word_o(key_word)
  );

  for (i = 0; i < Shares; i = i + 1) begin : g_share
    wire [31:0] column;

    aes_serial_state u_state (
      .clk_i   (clk_i),
      .load_i  (load_o),
      .data_i  (data_sh_i[128*i +: 128] ^ (i == 0 ? key_i : 128'd0)),
      .read_i  ({read_slot, tick_q[1:0]}),
      .bypass_i(overlap),
      .byte_o  (to_sbox_sh_o[8*i +: 8]),
      .byte_i  (from_sbox_sh_i[8*i +: 8]),
      .last_i  (column_q[5:2] == 4'd9),
      .column_o(column),
      .column_i(column ^ (i == 0 ? key_word : 32'd0)),
      .write_i (write_bytes),
      .data_o  (data_sh_o[128*i +: 128])
    );
  end
endmodule
