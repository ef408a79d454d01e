// Where a core's Width random bits per cycle come from.
//
// Pool = 0: from rnd_i, fresh in every cycle.
// Pool > 0: rnd_i has Pool bits, which are read when load_i is high and then reused, rotated
//           by Step bits each cycle, as Diehl, Abdulgadir, Kaps and Gaj do on their board.
//
// Claim: none with a pool. Bits come back after about Pool/Width cycles.
module rnd_source #(
  parameter integer Width = 1,
  parameter integer Pool  = 0,
  parameter integer Step  = 61
) (
  input  wire                                 clk_i,
  input  wire                                 load_i,
  input  wire [(Pool > 0 ? Pool : Width)-1:0] rnd_i,
  output wire [                    Width-1:0] rnd_o
);
  genvar i;

  if (Pool > 0) begin : g_reused
    reg  [Pool-1:0] pool_q;
    wire [Pool-1:0] pool = load_i ? rnd_i : pool_q;

    always @(posedge clk_i) pool_q <= {pool[Step-1:0], pool[Pool-1:Step]};

    for (i = 0; i < Width; i = i + 1) begin : g_bit
      assign rnd_o[i] = pool[i%Pool];
    end
  end else begin : g_fresh
    wire unused_control = clk_i ^ load_i;

    assign rnd_o = rnd_i;
  end
endmodule
