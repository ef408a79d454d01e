// One component function of the quadratic layer Q, from its own share and at most one other.
//
// Q's two nonlinear bits are l ^ a*b, with a = x3, b = {x2, x1} and l = {x1, x0}.
module prince_q_term #(
  parameter [0:0] Inner    = 1,  // has l ^ a*b of its own share
  parameter [0:0] Outgoing = 1,  // has its own a times the other's b
  parameter [0:0] Incoming = 1   // has the other's a times its own b
) (
  input  wire [3:0] own_i,
  input  wire [3:1] other_i,
  output wire [1:0] y_o
);
  wire [1:0] l       = Inner ? own_i[1:0] : 2'b00;
  wire [1:0] b       = (Inner ? own_i[2:1] : 2'b00) ^ (Outgoing ? other_i[2:1] : 2'b00);
  wire       other_a = Incoming ? other_i[3] : 1'b0;

  assign y_o = l ^ ({2{own_i[3]}} & b) ^ ({2{other_a}} & own_i[2:1]);
endmodule
