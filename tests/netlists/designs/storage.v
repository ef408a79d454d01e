// Flip-flops with enables, resets and initial values, and a memory.
module storage (
  input  wire       clk, rst, enable,
  input  wire [3:0] d,
  input  wire [1:0] address,
  output reg  [3:0] enabled = 4'b1010,
  output reg  [3:0] synchronous = 4'b0110,
  output reg  [3:0] asynchronous = 4'b0011,
  output reg  [3:0] active_low = 4'b0101,
  output reg        started = 1'b0,
  output reg        stuck = 1'b1,
  output wire [3:0] read
);
  wire rst_n = ~rst;
  reg [3:0] memory [0:3];
  integer i;
  initial for (i = 0; i < 4; i = i + 1) memory[i] = 3 * i + 1;
  assign read = memory[d[1:0]];

  always @(posedge clk) begin
    started <= 1'b1;
    stuck <= 1'b1;
    if (enable) enabled <= d;
    if (enable) memory[address] <= d;
    synchronous <= rst ? 4'b1100 : synchronous + d;
  end
  always @(posedge clk or posedge rst)
    if (rst) asynchronous <= 4'b1001;
    else if (enable) asynchronous <= asynchronous ^ d;
  always @(posedge clk or negedge rst_n)
    if (!rst_n) active_low <= 4'b0110;
    else active_low <= {active_low[2:0], d[0]};
endmodule
