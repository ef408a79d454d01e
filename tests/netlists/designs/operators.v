// Every kind of combinational construct, with signs and mixed widths.
module operators #(parameter Width = 6) (
  input  wire        [Width-1:0] a,
  input  wire signed [3:0]       b,
  input  wire        [0:3]       c,
  input  wire        [5:2]       d,
  output wire        [7:0]       bitwise, extended, sum, product, shifted, quotient,
  output wire        [7:0]       compared,
  output reg         [3:0]       table_out, chosen, first,
  output wire        [3:0]       picked, primitive_out, constant, through
);
  localparam [63:0] Table = 64'h21748FE3DA09B65C;

  function [3:0] gray(input [3:0] x);
    gray = x ^ (x >> 1);
  endfunction

  assign bitwise  = (a & ~c) | (a ~^ d) ^ gray(b);
  assign extended = b ^ $signed(c[0:1]);
  assign sum      = a + b - c + (-d);
  assign product  = b * $signed(d);
  assign shifted  = (b >>> c[2:3]) ^ (a << d[3:2]);
  assign quotient = a / (c | 4'd1) + a % 3'd5;
  assign compared = {a < c, b <= $signed(d), a == d, c != d, &c, ^a, !a, a && c || b};
  assign picked   = Table[4*d +: 4];
  assign constant = 4'h9;
  assign through  = c;
  nand (primitive_out[0], a[0], a[1], a[2]);
  xnor (primitive_out[1], a[3], c[0]);
  not (primitive_out[2], primitive_out[0]);
  buf (primitive_out[3], d[5]);

  integer i;
  always @* begin
    case (c)
      0: table_out = 12;  1: table_out = 5;  2: table_out = 6;  3: table_out = 11;
      4: table_out = 9;   5: table_out = 0;  6: table_out = 10; 7: table_out = 13;
      8: table_out = 3;   9: table_out = 14; 10: table_out = 15; default: table_out = 2;
    endcase
  end
  always @* begin
    casez (d)
      4'b1???: chosen = b;
      4'b01?1: chosen = c;
      default: chosen = a[3:0];
    endcase
    first = 15;
    for (i = Width - 1; i >= 0; i = i - 1) if (a[i]) first = i;
  end
endmodule
