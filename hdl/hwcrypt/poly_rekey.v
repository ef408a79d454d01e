// The polynomial re-keying of Schilling et al., "High Speed ASIC Implementations of
// Leakage-Resilient Cryptography": the nonce on data_i, the session key on data_o.
//
// PostProcess adds AES(product, key) ^ key, on an AES of its own; hwcrypt borrows the 2PRG's.
//
// Claim:      see rekey_unit. Order = 0 and Shuffle = 0 is the unprotected multiplier.
// Randomness: see rekey_unit.
// Latency:    18 * (Order + 1) cycles, and 6 more with PostProcess.
module poly_rekey #(
  parameter integer Order       = 1,
  parameter integer Shuffle     = 1,
  parameter integer PostProcess = 0
) (
  input  wire         clk_i,
  input  wire         rst_ni,
  input  wire         start_i,
  input  wire [127:0] key_i,
  input  wire [127:0] data_i,
  input  wire [143:0] rnd_i,
  output wire [127:0] data_o,
  output wire         done_o
);
  wire [127:0] product;
  wire         multiplied;

  rekey_unit #(.Order(Order)) u_rekey_unit (
    .clk_i(clk_i), .rst_ni(rst_ni), .start_i(start_i), .shuffle_i(Shuffle != 0), .key_i(key_i),
    .nonce_i(data_i), .rnd_i(rnd_i), .product_o(product), .done_o(multiplied)
  );

  generate
    if (PostProcess != 0) begin : g_post
      reg  [127:0] key_q;
      reg          was_busy_q;
      wire [127:0] encrypted;
      wire         busy;

      aes_two_rounds #(.Paths(1)) u_aes (
        .clk_i(clk_i), .rst_ni(rst_ni), .load_i(multiplied), .key_i(product), .data_i(key_q),
        .data_o(encrypted), .busy_o(busy)
      );

      always @(posedge clk_i) begin
        if (start_i) key_q <= key_i;
        was_busy_q <= rst_ni && busy;
      end

      assign data_o = encrypted ^ key_q;
      assign done_o = was_busy_q && !busy;
    end else begin : g_plain
      assign data_o = product;
      assign done_o = multiplied;
    end
  endgenerate
endmodule
