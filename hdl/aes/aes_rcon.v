// The constant of the key step that leads from round key round_i to the next.
module aes_rcon (
  input  wire [3:0] round_i,  // 0 to 9
  output wire [7:0] rcon_o
);
  assign rcon_o = !round_i[3] ? 8'h01 << round_i[2:0] : round_i[0] ? 8'h36 : 8'h1B;
endmodule
