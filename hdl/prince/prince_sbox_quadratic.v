// The inverse S-box as three shared quadratic layers: A1, Q, A2, Q, A3, Q, A4.
// Moradi and Schneider, "Side-Channel Analysis Protection and Low-Latency in Action".
//
// The uniform sharing has no fresh bits to part a sharing from its successor, so no logic may
// see one after the other: it gets three layers, which a constant input wipes between values.
// The other sharings use one layer three times, whose two registers are wiped in turn.
//
// Claim, assumptions and timing: see prince_sbox_ti.
module prince_sbox_quadratic #(
  parameter integer Shares  = 2,
  parameter integer Fresh   = 2,
  parameter [0:0]   Uniform = 0
) (
  input  wire                clk_i,
  input  wire [         1:0] feedback_i,
  input  wire [4*Shares-1:0] x_sh_i,
  input  wire [   Fresh-1:0] rnd_i,
  output wire [4*Shares-1:0] y_sh_o
);
  localparam integer Width = 4 * Shares;
  localparam [4*64-1:0] Affine = {
    64'h21748BDE6530CF9A,  // A4
    64'h08C43BF72AE619D5,  // A3
    64'hC480E6A2D591F7B3,  // A2
    64'h8293C6D70A1B4E5F   // A1
  };

  wire [3*Width-1:0] from_layer;
  wire [3*Width-1:0] to_layer;
  wire [4*Width-1:0] affine_in = {from_layer, x_sh_i};
  wire [4*Width-1:0] affine_out;

  assign {y_sh_o, to_layer} = affine_out;

  genvar step;
  for (step = 0; step < 4; step = step + 1) begin : g_affine
    prince_affine #(.Table(Affine[64*step +: 64]), .Nibbles(Shares)) u_affine (
      .x_i(affine_in[Width*step +: Width]),
      .y_o(affine_out[Width*step +: Width])
    );
  end

  if (Uniform) begin : g_pipeline
    wire unused_inputs = ^{feedback_i, rnd_i};
    reg [3*Width-1:0] state_q;

    always @(posedge clk_i) state_q <= to_layer;
    for (step = 0; step < 3; step = step + 1) begin : g_layer
      prince_q_uniform u_q (
        .x_sh_i(state_q[Width*step +: Width]),
        .y_sh_o(from_layer[Width*step +: Width])
      );
    end
  end else begin : g_loop
    wire [Width-1:0] first, second, third, result;
    reg  [Width-1:0] state_q;

    assign {third, second, first} = to_layer;
    assign from_layer = {3{result}};

    always @(posedge clk_i) state_q <= feedback_i[1] ? third : feedback_i[0] ? second : first;
    prince_q_expanding #(.Shares(Shares)) u_q (
      .clk_i (clk_i),
      .x_sh_i(state_q),
      .rnd_i (rnd_i),
      .y_sh_o(result)
    );
  end
endmodule
