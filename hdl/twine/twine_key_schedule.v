// TWINE-80's key schedule, on the fly and unmasked.
module twine_key_schedule (
  input  wire        clk_i,
  input  wire        load_i,     // take key_i; its round key shows in the same cycle
  input  wire        step_i,     // move on to the next one
  input  wire [79:0] key_i,
  output wire [31:0] round_key_o
);
  reg  [79:0] key_q;
  reg  [ 5:0] con_q;
  wire [79:0] key = load_i ? key_i : key_q;
  wire [ 5:0] con = load_i ? 6'h01 : con_q;
  wire [ 3:0] w[0:19];
  wire [ 3:0] from_w0, from_w16;

  genvar n;
  for (n = 0; n < 20; n = n + 1) begin : g_nibble
    assign w[n] = key[79-4*n -: 4];
  end

  twine_sbox u_sbox0 (.x_i(w[0]), .y_o(from_w0));
  twine_sbox u_sbox16 (.x_i(w[16]), .y_o(from_w16));

  always @(posedge clk_i) begin
    if (step_i) begin
      key_q <= {w[4] ^ from_w16, w[5], w[6], w[7] ^ {1'b0, con[5:3]},
                w[8], w[9], w[10], w[11], w[12], w[13], w[14], w[15],
                w[16], w[17], w[18], w[19] ^ {1'b0, con[2:0]},
                w[1] ^ from_w0, w[2], w[3], w[0]};
      con_q <= {con[4:1], con[0] ^ con[5], con[5]};
    end
  end

  assign round_key_o = {w[1], w[3], w[4], w[6], w[13], w[14], w[15], w[16]};
endmodule
