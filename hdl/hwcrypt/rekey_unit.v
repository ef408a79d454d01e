// Fresh re-keying: session key = key * nonce in GF(2^8)[y] / (y^16 + 1), by operand scanning.
// Medwed, Standaert, Grossschaedl and Regazzoni, "Fresh Re-Keying".
//
// The key is split into Order + 1 shares that pass through the 16 multipliers in turn. A pass has
// a cycle that clears the operand, so that no share overwrites another; one that loads it; and 16
// that each add (share * one nonce byte), in a new random order if shuffle_i is high.
//
// Claim:      the partial products are masked at order Order. The key and the result are not.
// Randomness: rnd_i[127:0] in the second cycle of each pass but the last; rnd_i[143:128] in every
//             cycle, for shuffling.
// Latency:    18 * (Order + 1) cycles from start_i to done_o.
// Layout:     the coefficient of y^0 is the top byte.
module rekey_unit #(
  parameter integer Order = 1  // at most 15
) (
  input  wire         clk_i,
  input  wire         rst_ni,
  input  wire         start_i,
  input  wire         shuffle_i,
  input  wire [127:0] key_i,
  input  wire [127:0] nonce_i,
  input  wire [143:0] rnd_i,
  output reg  [127:0] product_o,
  output reg          done_o
);
  localparam [4:0] Clear = 5'd31, Load = 5'd0, LastStep = 5'd16;

  reg [127:0] remainder_q, nonce_q, share_q, rotated;
  reg [7:0]   factor_q;
  reg [3:0]   index_q, pass_q;
  reg [4:0]   step_q;
  reg         busy_q;
  integer     stage;

  wire [127:0] products;
  wire [3:0]   index;

  wire last_pass = Order == 0 || pass_q == Order[3:0];
  wire clear     = start_i || (busy_q && step_q == Clear);
  wire draw      = busy_q && !step_q[4];

  index_shuffler u_shuffler (
    .clk_i(clk_i), .restart_i(clear), .draw_i(draw), .drawn_i(step_q[3:0]),
    .rnd_i(rnd_i[143:128] & {16{shuffle_i && busy_q}}), .index_o(index)
  );

  genvar m;
  generate
    for (m = 0; m < 16; m = m + 1) begin : g_byte
      gf_mul #(.Width(8), .Modulus(8'h1B)) u_mul (
        .a_i(share_q[127-8*m -: 8]), .b_i(factor_q), .z_o(products[127-8*m -: 8])
      );
    end
  endgenerate

  always @* begin
    rotated = products;
    for (stage = 0; stage < 4; stage = stage + 1)
      if (index_q[stage]) rotated = (rotated >> (8 << stage)) | (rotated << (128 - (8 << stage)));
  end

  always @(posedge clk_i) begin
    factor_q <= draw ? nonce_q[{~index, 3'd0} +: 8] : 8'd0;
    done_o   <= 1'b0;
    if (draw) index_q <= index;
    if (clear) share_q <= 128'd0;
    if (start_i) begin
      {remainder_q, nonce_q, product_o} <= {key_i, nonce_i, 128'd0};
      {busy_q, pass_q, step_q}          <= {1'b1, 4'd0, Load};
    end else if (busy_q) begin
      step_q <= step_q + 5'd1;
      if (step_q == Load) begin
        share_q <= last_pass ? remainder_q : rnd_i[127:0];
        if (!last_pass) remainder_q <= remainder_q ^ rnd_i[127:0];
      end else product_o <= product_o ^ rotated;
      if (step_q == LastStep) begin
        {step_q, pass_q} <= {Clear, pass_q + 4'd1};
        {busy_q, done_o} <= {!last_pass, last_pass};
      end
    end
    if (!rst_ni) {busy_q, done_o} <= 2'd0;
  end
endmodule
