// 48-bit Kogge-Stone adder on one share or three.
// Schneider, Moradi and Gueneysu, "Arithmetic Addition over Boolean Masking".
//
//   stage 0:                    g[j]  = a[j] & b[j]        p[j] = a[j] ^ b[j]
//   stages 1 to 6, D = 1..32:   g[j] ^= p[j] & g[j-D]      p[j] = p[j] & p[j-D]
//   sum = a ^ b ^ (g << 1)
//
// Bit 47 of g and p reaches no sum, nor does p below 2D; neither is built.
//
// Claim:      with Registered and Refresh = 1, a first-order threshold implementation of one
//             addition. Its stages stay correlated with the sum, unless Refresh = 2.
// Assumes:    with Registered, the operands stay while en_i's bits are high one after another.
// Randomness: one bit per position and stage, common to its two ANDs: 47 in stage 0, and with
//             Refresh = 1 219 in the others. With Refresh = 2, two bits per AND: 878.
//             Even and odd stages read different halves of rnd_i: on one wire, a cell would see
//             the bit that has just refreshed its own operands.
// Latency:    7 cycles with Registered, else combinational.
// Layout:     share i occupies [48*i +: 48].
module speck_adder #(
  parameter integer Shares     = 3,
  parameter integer Registered = 1,
  parameter integer Refresh    = 1
) (
  input  wire                 clk_i,
  input  wire [          6:0] en_i,
  input  wire [Shares*48-1:0] a_sh_i,
  input  wire [Shares*48-1:0] b_sh_i,
  input  wire [(Refresh == 2 ? 358 : 93)-1:0] rnd_i,  // {odd stages', even stages'}
  output wire [Shares*48-1:0] sum_sh_o
);
  localparam integer BitsPerAnd = Refresh == 2 ? 2 : 1;
  localparam integer EvenBits   = Refresh == 2 ? 176 : 47;

  genvar s, i;
  for (s = 0; s < 7; s = s + 1) begin : g_stage
    // This stage leaves g[46:0] and p[46:Reach].
    localparam integer Reach = 1 << s;
    localparam integer D     = Reach / 2;
    localparam integer GAnds = 47 - D;
    localparam integer PBits = s < 6 ? 47 - Reach : 0;
    localparam integer Width = 47 + PBits;
    localparam integer Fresh = Refresh == 2 ? 2 * (GAnds + (s > 0 ? PBits : 0)) : GAnds;
    localparam integer PFrom = Refresh == 2 ? 2 * GAnds : D;

    wire [       Fresh-1:0] rnd = rnd_i[s%2*EvenBits +: Fresh];
    wire [Shares*GAnds-1:0] left_sh, right_sh, product_sh;
    wire [Shares*Width-1:0] pg_sh_d, pg_sh;  // {p, g} in each share

    speck_and #(.Shares(Shares), .Width(GAnds), .Refresh(s == 0 ? BitsPerAnd : Refresh)) u_generate (
      .a_sh_i(left_sh), .b_sh_i(right_sh), .rnd_i(rnd[0 +: BitsPerAnd*GAnds]), .z_sh_o(product_sh)
    );

    for (i = 0; i < Shares; i = i + 1) begin : g_share
      wire [GAnds-1:0] product = product_sh[i*GAnds +: GAnds];

      if (s == 0) begin : g_operands
        assign left_sh[i*47 +: 47]  = a_sh_i[i*48 +: 47];
        assign right_sh[i*47 +: 47] = b_sh_i[i*48 +: 47];
        assign pg_sh_d[i*Width +: Width] = {a_sh_i[i*48+1 +: 46] ^ b_sh_i[i*48+1 +: 46], product};
      end else begin : g_prefix
        wire [GAnds-1:0] p;
        wire [     46:0] g;

        assign {p, g} = g_stage[s-1].pg_sh[i*(GAnds+47) +: GAnds+47];
        assign left_sh[i*GAnds +: GAnds]  = p;
        assign right_sh[i*GAnds +: GAnds] = g[GAnds-1:0];
        assign pg_sh_d[i*Width +: 47] = {g[46:D] ^ product, g[D-1:0]};
      end
    end

    if (s > 0 && PBits > 0) begin : g_propagate
      wire [Shares*PBits-1:0] high_sh, low_sh, p_sh;

      speck_and #(.Shares(Shares), .Width(PBits), .Refresh(Refresh)) u_propagate (
        .a_sh_i(high_sh), .b_sh_i(low_sh), .rnd_i(rnd[PFrom +: BitsPerAnd*PBits]), .z_sh_o(p_sh)
      );

      for (i = 0; i < Shares; i = i + 1) begin : g_share
        assign high_sh[i*PBits +: PBits]    = left_sh[i*GAnds+D +: PBits];
        assign low_sh[i*PBits +: PBits]     = left_sh[i*GAnds +: PBits];
        assign pg_sh_d[i*Width+47 +: PBits] = p_sh[i*PBits +: PBits];
      end
    end

    if (Registered != 0) begin : g_registered
      share_reg #(.Shares(Shares), .Width(Width)) u_reg (
        .clk_i(clk_i), .en_i(en_i[s]), .d_sh_i(pg_sh_d), .q_sh_o(pg_sh)
      );
    end else begin : g_combinational
      wire unused_control = clk_i ^ en_i[s];

      assign pg_sh = pg_sh_d;
    end
  end

  for (i = 0; i < Shares; i = i + 1) begin : g_sum
    wire [47:0] carries = {g_stage[6].pg_sh[i*47 +: 47], 1'b0};

    assign sum_sh_o[i*48 +: 48] = a_sh_i[i*48 +: 48] ^ b_sh_i[i*48 +: 48] ^ carries;
  end
endmodule
