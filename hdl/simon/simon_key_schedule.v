// SIMON 96/96's key schedule, on the fly. It is affine, so it also serves one share of a key.
module simon_key_schedule #(
  parameter integer AddsConstants = 1  // in share 0 only
) (
  input  wire        clk_i,
  input  wire        load_i,   // take key_i; its round key shows in the same cycle
  input  wire        step_i,
  input  wire [ 5:0] round_i,  // from 0
  input  wire [95:0] key_i,
  output wire [47:0] round_key_o
);
  localparam [63:0] Z = 64'hAF70_3498_A11F_96CC;  // the designers' z2, first bit leftmost

  reg  [95:0] key_q;
  wire [47:0] following;

  assign {following, round_key_o} = load_i ? key_i : key_q;

  wire [47:0] constant = AddsConstants != 0 ? {{46{1'b1}}, 1'b0, Z[~round_i]} : 48'd0;
  wire [47:0] mixed    = {following[2:0], following[47:3]} ^ {following[3:0], following[47:4]};

  always @(posedge clk_i) if (step_i) key_q <= {round_key_o ^ mixed ^ constant, following};
endmodule
