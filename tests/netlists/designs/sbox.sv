// sbox.v in SystemVerilog.
package sbox_pkg;
  typedef logic [2:0] row_t;
  typedef struct packed {row_t one, zero;} shared_t;

  function automatic row_t rotate(row_t x);
    return {x[0], x[2:1]};
  endfunction
endpackage

module sbox_share
  import sbox_pkg::*;
(
    input logic clk,
    input row_t own, other, mask,
    output row_t y
);
  row_t inner_q, cross_q;
  always_ff @(posedge clk) begin
    inner_q <= own ^ (~rotate(own) & rotate(rotate(own)));
    cross_q <= (rotate(own) & rotate(rotate(other))) ^ mask;
  end
  assign y = inner_q ^ cross_q;
endmodule

module sbox
  import sbox_pkg::*;
#(
    parameter bit Refresh = 1
) (
    input logic clk,
    input shared_t x,
    input row_t r,
    output shared_t y
);
  row_t mask;
  assign mask = Refresh ? r : rotate(x.zero);
  sbox_share u0 (.clk, .own(x.zero), .other(x.one), .mask, .y(y.zero));
  sbox_share u1 (.clk, .own(x.one), .other(x.zero), .mask, .y(y.one));
endmodule
