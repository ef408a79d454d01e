// Ascon-128 v1.2 with eight S-boxes and one word of the linear layer: 13 cycles a round.
//
// Claim:    none; unprotected.
// Latency:  the datapath needs 80 cycles a block. By default it idles up to the 82 that Rezvani
//           and Diehl's throughput implies; set BlockCycles to 0 for full speed.
module ascon128 #(
  parameter integer BlockCycles = 82
) (
  input  wire        clk_i,
  input  wire        rst_ni,
  input  wire [31:0] pdi_data_i,
  input  wire        pdi_valid_i,
  output wire        pdi_ready_o,
  input  wire [31:0] sdi_data_i,
  input  wire        sdi_valid_i,
  output wire        sdi_ready_o,
  output wire [31:0] do_data_o,
  output wire        do_valid_o,
  input  wire        do_ready_i,
  output wire        do_last_o
);
  wire        unused_feed;
  wire [39:0] x;
  wire [39:0] chi = x ^ (~{x[31:0], x[39:32]} & {x[23:0], x[39:24]});

  ascon_core #(.BlockCycles(BlockCycles)) u_core (
    .clk_i(clk_i), .rst_ni(rst_ni),
    .pdi_data_i(pdi_data_i), .pdi_valid_i(pdi_valid_i), .pdi_ready_o(pdi_ready_o),
    .sdi_data_i(sdi_data_i), .sdi_valid_i(sdi_valid_i), .sdi_ready_o(sdi_ready_o),
    .do_data_o(do_data_o), .do_valid_o(do_valid_o), .do_ready_i(do_ready_i), .do_last_o(do_last_o),
    .feed_o(unused_feed), .chi_sh_o(x), .chi_sh_i(chi)
  );
endmodule
