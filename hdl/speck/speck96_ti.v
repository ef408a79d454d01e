// SPECK 96/96 encryption on three shares, with a Kogge-Stone adder; the key is not masked.
//
// Claim:      with Registered and Refresh = 2, first-order probing security with glitches and
//             transitions. Else none. Refresh = 1 is the design of Diehl, Abdulgadir, Kaps and Gaj:
//             what an adder stage held a round ago is faintly correlated with what overwrites it,
//             in a way that depends on the data. They measured leaks with Refresh = 0, which
//             leaves stages 1 to 6 unrefreshed, both with and without Registered.
// Assumes:    data_sh_i is shared uniformly, and RndPool is 0 (see rnd_source).
// Randomness: 266 bits per round, at most 47 per cycle, on 93 wires; with Refresh = 0, 47 per
//             round; with Refresh = 2, 878 per round on 358 wires. Registered = 0 with a Refresh
//             uses the wires several times over.
// Latency:    224 cycles, or 28 with Registered = 0.
module speck96_ti #(
  parameter integer Registered = 1,
  parameter integer Refresh    = 1,
  parameter integer RndPool    = 0
) (
  input  wire         clk_i,
  input  wire         rst_ni,
  input  wire         start_i,
  input  wire [ 95:0] key_i,
  input  wire [287:0] data_sh_i,
  input  wire [(RndPool > 0 ? RndPool : Refresh == 2 ? 358 : Refresh != 0 ? 93 : 47)-1:0] rnd_i,
  output wire [287:0] data_sh_o,
  output wire         done_o
);
  localparam integer RndWidth = Refresh == 2 ? 358 : Refresh != 0 ? 93 : 47;

  wire load;
  wire [(Refresh == 2 ? 358 : 93)-1:0] rnd;

  rnd_source #(.Width(RndWidth), .Pool(RndPool)) u_rnd (
    .clk_i(clk_i), .load_i(load), .rnd_i(rnd_i), .rnd_o(rnd[RndWidth-1:0])
  );

  if (Refresh == 0) begin : g_unrefreshed
    assign rnd[92:47] = 46'd0;
  end

  speck_kogge_stone_core #(.Shares(3), .Registered(Registered), .Refresh(Refresh)) u_core (
    .clk_i(clk_i), .rst_ni(rst_ni), .start_i(start_i), .key_i(key_i), .data_sh_i(data_sh_i),
    .rnd_i(rnd), .load_o(load), .data_sh_o(data_sh_o), .done_o(done_o)
  );
endmodule
