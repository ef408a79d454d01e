// Gated and inverted clocks, both edges, and latches of both levels.
module clocks (
  input  wire       clk, rst, enable,
  input  wire [3:0] d,
  output reg  [3:0] gated, falling, inverted, master, slave, cleared
);
  reg open;
  always @* if (!clk) open = enable | rst;
  wire gated_clk = clk & open;
  wire inverted_clk = ~clk;

  always @(posedge gated_clk) gated <= rst ? 4'h0 : gated + d;
  always @(negedge clk) falling <= rst ? 4'h0 : falling ^ d;
  always @(posedge inverted_clk) inverted <= d;
  always @* if (!clk) master = d;
  always @* if (clk) slave = master;
  always @*
    if (rst) cleared = 4'h3;
    else if (clk) cleared = falling;
endmodule
