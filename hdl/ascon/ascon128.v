// Ascon-128 v1.2, by default with 8 S-boxes and a word of the linear layer: 13 cycles a round.
//
// Claim:    none; unprotected.
// Latency:  the datapath needs 80 cycles a block. By default it idles up to the 82 that Rezvani
//           and Diehl's throughput implies; set BlockCycles to 0 for full speed.
module ascon128 #(
  parameter integer Sboxes      = 8,  // 8, 16 or 32
  parameter integer WordSerial  = 1,  // 0: the whole linear layer in one cycle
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
  wire                unused_feed;
  wire [5*Sboxes-1:0] x;
  wire [5*Sboxes-1:0] next   = {x[4*Sboxes-1:0], x[4*Sboxes +: Sboxes]};
  wire [5*Sboxes-1:0] second = {x[3*Sboxes-1:0], x[3*Sboxes +: 2*Sboxes]};
  wire [5*Sboxes-1:0] chi    = x ^ (~next & second);

  ascon_core #(.Sboxes(Sboxes), .WordSerial(WordSerial), .BlockCycles(BlockCycles)) u_core (
    .clk_i(clk_i), .rst_ni(rst_ni),
    .pdi_data_i(pdi_data_i), .pdi_valid_i(pdi_valid_i), .pdi_ready_o(pdi_ready_o),
    .sdi_data_i(sdi_data_i), .sdi_valid_i(sdi_valid_i), .sdi_ready_o(sdi_ready_o),
    .do_data_o(do_data_o), .do_valid_o(do_valid_o), .do_ready_i(do_ready_i), .do_last_o(do_last_o),
    .feed_o(unused_feed), .chi_sh_o(x), .chi_sh_i(chi)
  );
endmodule
