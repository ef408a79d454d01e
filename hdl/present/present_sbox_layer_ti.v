// Sixteen PRESENT S-boxes on three shares: S(x) = A(G(G(B(x) ^ 1))) ^ 5, with A and B linear.
// Kutzner, Nguyen, Poschmann and Wang, "On 3-share Threshold Implementations for 4-bit S-boxes".
//
// Claim:      with Registered, a first-order threshold implementation. Without, uniform but
//             not non-complete: every output share depends on all three input shares.
// Randomness: none.
// Latency:    one cycle after en_i with Registered, else combinational.
// Layout:     share i occupies [64*i +: 64].
module present_sbox_layer_ti #(
  parameter integer Registered = 1
) (
  input  wire         clk_i,
  input  wire         en_i,
  input  wire [191:0] x_sh_i,
  output wire [191:0] y_sh_o
);
  function automatic [3:0] map_b(input [3:0] x);
    map_b = {x[3] ^ x[2], x[2] ^ x[1], x[1], x[2] ^ x[0]};
  endfunction

  function automatic [3:0] map_a(input [3:0] x);
    map_a = {x[3] ^ x[1], x[2], x[3], x[3] ^ x[1] ^ x[0]};
  endfunction

  wire [191:0] first_sh, middle_sh_d, middle_sh, last_sh;

  genvar i, n;
  for (i = 0; i < 3; i = i + 1) begin : g_share
    for (n = 0; n < 16; n = n + 1) begin : g_nibble
      localparam integer Own  = 64 * i + 4 * n;
      localparam integer Next = (Own + 64) % 192;

      assign first_sh[Own +: 4] = map_b(x_sh_i[Own +: 4]) ^ (i == 0 ? 4'h1 : 4'h0);
      present_g_share u_first (
        .x_i(first_sh[Own +: 4]), .x_next_i(first_sh[Next +: 4]), .y_o(middle_sh_d[Own +: 4])
      );
      present_g_share u_second (
        .x_i(middle_sh[Own +: 4]), .x_next_i(middle_sh[Next +: 4]), .y_o(last_sh[Own +: 4])
      );
      assign y_sh_o[Own +: 4] = map_a(last_sh[Own +: 4]) ^ (i == 0 ? 4'h5 : 4'h0);
    end
  end

  if (Registered != 0) begin : g_registered
    share_reg #(.Width(64), .Wipe(1)) u_middle (
      .clk_i(clk_i), .en_i(en_i), .d_sh_i(middle_sh_d), .q_sh_o(middle_sh)
    );
  end else begin : g_combinational
    wire unused_control = clk_i ^ en_i;

    assign middle_sh = middle_sh_d;
  end
endmodule
