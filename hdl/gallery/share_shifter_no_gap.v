// BROKEN: share_shifter with the shares back to back.
//
// Flaw: one register holds share 0 and then share 1, so it toggles exactly when a is 1.
module share_shifter_no_gap (
  input  wire       clk_i,
  input  wire       load_i,
  input  wire [1:0] a_sh_i,
  output wire       serial_o
);
  reg [1:0] shift_q;

  always @(posedge clk_i) shift_q <= load_i ? a_sh_i : shift_q >> 1;  // flaw

  assign serial_o = shift_q[0];
endmodule
