// GHASH, a bit a cycle by Horner's rule: hash = (hash ^ block) * subkey.
//
// Latency: busy for the 128 cycles after absorb_i.
module ghash_serial (
  input  wire         clk_i,
  input  wire         rst_ni,
  input  wire         clear_i,
  input  wire         absorb_i,
  input  wire [127:0] block_i,
  input  wire [127:0] subkey_i,
  output reg  [127:0] hash_o,
  output reg          busy_o
);
  reg [127:0] factor_q;
  reg [6:0]   count_q;

  wire [127:0] times_x = (hash_o >> 1) ^ (hash_o[0] ? {8'hE1, 120'd0} : 128'd0);

  always @(posedge clk_i) begin
    if (busy_o) begin
      hash_o            <= times_x ^ (subkey_i & {128{factor_q[0]}});
      factor_q          <= factor_q >> 1;
      {busy_o, count_q} <= {1'b1, count_q} + 8'd1;
    end
    if (absorb_i) {factor_q, busy_o, count_q} <= {hash_o ^ block_i, 1'b1, 7'd0};
    if (absorb_i || clear_i) hash_o <= 128'd0;
    if (!rst_ni) busy_o <= 1'b0;
  end
endmodule
