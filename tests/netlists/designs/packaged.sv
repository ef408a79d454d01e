// A package, a struct, an enum, an interface and an unpacked array.
package packaged_pkg;
  typedef struct packed {logic [1:0] high, low;} pair_t;
  typedef enum logic [1:0] {Idle, Busy, Done} state_e;
  localparam logic [3:0] Table[4] = '{4'hC, 4'h5, 4'h6, 4'hB};

  function automatic pair_t swap(pair_t x);
    return '{high: x.low, low: x.high & x.low};
  endfunction
endpackage

interface link_if;
  packaged_pkg::pair_t data;
  logic valid;
  modport sink(input data, valid);
endinterface

module receiver
  import packaged_pkg::*;
(
    input logic clk, rst,
    link_if.sink link,
    output pair_t held
);
  always_ff @(posedge clk or posedge rst)
    if (rst) held <= 4'b0110;
    else if (link.valid) held <= swap(link.data);
endmodule

module packaged
  import packaged_pkg::*;
#(
    parameter int Offset = 0
) (
    input logic clk, rst, valid,
    input pair_t data,
    output pair_t held,
    output logic [3:0] looked_up,
    output logic done
);
  link_if link ();
  assign link.data  = data;
  assign link.valid = valid;
  receiver u_receiver (.*);

  state_e state;
  always_ff @(posedge clk)
    if (rst) state <= Idle;
    else
      unique case (state)
        Idle: if (valid) state <= Busy;
        Busy: state <= Done;
        default: state <= Idle;
      endcase
  assign done = state == Done;
  assign looked_up = Table[data.low] + 4'(Offset);
endmodule
