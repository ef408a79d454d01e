// Ascon-128 v1.2 on two shares, by default with 32 domain-oriented S-boxes: 5 cycles a round.
//
// Claim:      first-order protection of key, nonce, data and state, with glitches and transitions.
//             A decryption unmasks the difference between the received tag and the right one.
// Assumes:    key, nonce and data come in fresh, uniform shares. The key register is not
//             remasked: load the key anew for each message.
// Randomness: 5 * Sboxes fresh bits a cycle.
// Latency:    32 cycles a block; 92 with the datapath of ascon128 (Sboxes = 8, WordSerial = 1).
// Layout:     share 0 in the low half of each data port; public words travel in it alone.
module ascon128_dom #(
  parameter integer Sboxes     = 32,  // 8, 16 or 32
  parameter integer WordSerial = 0
) (
  input  wire                clk_i,
  input  wire                rst_ni,
  input  wire [63:0]         pdi_data_i,
  input  wire                pdi_valid_i,
  output wire                pdi_ready_o,
  input  wire [63:0]         sdi_data_i,
  input  wire                sdi_valid_i,
  output wire                sdi_ready_o,
  output wire [63:0]         do_data_o,
  output wire                do_valid_o,
  input  wire                do_ready_i,
  output wire                do_last_o,
  input  wire [5*Sboxes-1:0] rnd_i
);
  wire                 feed;
  wire [10*Sboxes-1:0] x_sh, chi_sh;

  ascon_core #(.Shares(2), .Sboxes(Sboxes), .WordSerial(WordSerial), .Latency(2)) u_core (
    .clk_i(clk_i), .rst_ni(rst_ni),
    .pdi_data_i(pdi_data_i), .pdi_valid_i(pdi_valid_i), .pdi_ready_o(pdi_ready_o),
    .sdi_data_i(sdi_data_i), .sdi_valid_i(sdi_valid_i), .sdi_ready_o(sdi_ready_o),
    .do_data_o(do_data_o), .do_valid_o(do_valid_o), .do_ready_i(do_ready_i), .do_last_o(do_last_o),
    .feed_o(feed), .chi_sh_o(x_sh), .chi_sh_i(chi_sh)
  );

  ascon_chi_dom #(.Sboxes(Sboxes)) u_chi (
    .clk_i(clk_i), .feed_i(feed), .x_sh_i(x_sh), .rnd_i(rnd_i), .y_sh_o(chi_sh)
  );
endmodule
