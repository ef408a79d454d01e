// BROKEN: the two-share AND of Ishai, Sahai and Wagner as plain logic, z = a & b.
//
// Flaw: its proof needs the XORs to happen in the order written, which only registers enforce.
module isw_and_unregistered (
  input  wire       clk_i,
  input  wire [1:0] a_sh_i,
  input  wire [1:0] b_sh_i,
  input  wire       rnd_i,
  output wire [1:0] z_sh_o
);
  wire masked  = rnd_i ^ (a_sh_i[0] & b_sh_i[1]);
  wire crossed = masked ^ (a_sh_i[1] & b_sh_i[0]);  // flaw
  reg [1:0] z_q;

  always @(posedge clk_i) begin
    z_q[0] <= (a_sh_i[0] & b_sh_i[0]) ^ rnd_i;
    z_q[1] <= (a_sh_i[1] & b_sh_i[1]) ^ crossed;
  end

  assign z_sh_o = z_q;
endmodule
