// PRESENT-80's key schedule, on the fly and unmasked.
module present_key_schedule (
  input  wire        clk_i,
  input  wire        load_i,       // take key_i; its round key shows in the same cycle
  input  wire        step_i,       // move on to the next round key
  input  wire [ 4:0] round_i,      // from 0
  input  wire [79:0] key_i,
  output wire [63:0] round_key_o,
  output wire [63:0] final_key_o   // after the last step; a new load does not disturb it
);
  reg  [79:0] key_q;
  wire [79:0] key     = load_i ? key_i : key_q;
  wire [79:0] rotated = {key[18:0], key[79:19]};
  wire [ 4:0] number  = round_i + 5'd1;
  wire [ 3:0] top;

  present_sbox u_sbox (.x_i(rotated[79:76]), .y_o(top));

  always @(posedge clk_i) begin
    if (step_i) key_q <= {top, rotated[75:20], rotated[19:15] ^ number, rotated[14:0]};
  end

  assign round_key_o = key[79:16];
  assign final_key_o = key_q[79:16];
endmodule
