// A two-share AND whose cross products are not refreshed, as a gate-level netlist.
module gate (clk, a, b, z);
  input clk;
  input [1:0] a, b;
  output [1:0] z;
  wire [3:0] p, q;
  and2_x1 and00 (.A(a[0]), .B(b[0]), .Y(p[0]));
  and2_x1 and01 (.A(a[0]), .B(b[1]), .Y(p[1]));
  and2_x1 and10 (.A(a[1]), .B(b[0]), .Y(p[2]));
  and2_x1 and11 (.A(a[1]), .B(b[1]), .Y(p[3]));
  dff_x1 reg0 (.CLK(clk), .D(p[0]), .Q(q[0]));
  dff_x1 reg1 (.CLK(clk), .D(p[1]), .Q(q[1]));
  dff_x1 reg2 (.CLK(clk), .D(p[2]), .Q(q[2]));
  dff_x1 reg3 (.CLK(clk), .D(p[3]), .Q(q[3]));
  xor2_x1 xor0 (.A(q[0]), .B(q[1]), .Y(z[0]));
  xor2_x1 xor1 (.A(q[2]), .B(q[3]), .Y(z[1]));
endmodule
