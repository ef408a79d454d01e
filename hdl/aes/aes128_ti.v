// AES-128 encryption with one 8-bit S-box of five stages. The state has two shares and the
// S-box three; the key is not masked.
//
// Claim:      with the defaults, first-order probing security with glitches and transitions.
//             None with PaperRefresh (see aes_sbox_ti) or RndPool (see rnd_source).
// Assumes:    data_sh_i is shared uniformly.
// Randomness: 36 bits per cycle, or 40 with PaperRefresh.
// Latency:    175 cycles.
module aes128_ti #(
  parameter integer PaperRefresh = 0,
  parameter integer RndPool      = 0
) (
  input  wire         clk_i,
  input  wire         rst_ni,
  input  wire         start_i,
  input  wire [127:0] key_i,
  input  wire [255:0] data_sh_i,
  input  wire [(RndPool > 0 ? RndPool : PaperRefresh != 0 ? 40 : 36)-1:0] rnd_i,
  output wire [255:0] data_sh_o,
  output wire         done_o
);
  localparam integer RndWidth = PaperRefresh != 0 ? 40 : 36;

  wire                load;
  wire [RndWidth-1:0] rnd;
  wire [        15:0] to_sbox_sh, from_sbox_sh;

  aes_serial_core #(.Shares(2)) u_core (
    .clk_i(clk_i), .rst_ni(rst_ni), .start_i(start_i), .key_i(key_i), .data_sh_i(data_sh_i),
    .load_o(load), .to_sbox_sh_o(to_sbox_sh), .from_sbox_sh_i(from_sbox_sh),
    .data_sh_o(data_sh_o), .done_o(done_o)
  );

  rnd_source #(.Width(RndWidth), .Pool(RndPool), .Step(43)) u_rnd (
    .clk_i(clk_i), .load_i(load), .rnd_i(rnd_i), .rnd_o(rnd)
  );

  aes_sbox_ti #(.PaperRefresh(PaperRefresh)) u_sbox (
    .clk_i(clk_i), .x_sh_i(to_sbox_sh), .rnd_i(rnd), .y_sh_o(from_sbox_sh)
  );
endmodule
