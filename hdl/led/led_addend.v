// What LED-80 adds to the state before the S-boxes: the round's constants and, in every
// fourth round, a subkey. Unmasked.
module led_addend (
  input  wire        clk_i,
  input  wire        load_i,      // take key_i; the first addend shows in the same cycle
  input  wire        step_i,      // move on to the next round
  input  wire [ 1:0] round_i,     // modulo 4
  input  wire [79:0] key_i,
  output wire [63:0] addend_o,
  output wire [63:0] final_key_o  // after the last step; a new load does not disturb it
);
  reg  [79:0] key_q;
  reg  [ 5:0] rc_q;
  wire [79:0] key   = load_i ? key_i : key_q;
  wire [ 5:0] rc    = load_i ? 6'h01 : rc_q;
  wire        keyed = round_i == 2'd0;

  // Column 0 holds the key length, 8'h50, and the row's number.
  wire [63:0] constants = {4'h5, 1'b0, rc[5:3], 8'd0, 4'h4, 1'b0, rc[2:0], 8'd0,
                           4'h2, 1'b0, rc[5:3], 8'd0, 4'h3, 1'b0, rc[2:0], 8'd0};

  always @(posedge clk_i) begin
    if (step_i) rc_q <= {rc[4:0], rc[5] ~^ rc[4]};
    if (step_i && keyed) key_q <= {key[15:0], key[79:16]};
  end

  assign addend_o    = constants ^ (keyed ? key[79:16] : 64'd0);
  assign final_key_o = key_q[79:16];
endmodule
