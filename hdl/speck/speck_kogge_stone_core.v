// SPECK 96/96 around speck_adder, on one share or three; the key is not masked.
// With Registered a round takes eight cycles: one for each adder stage, and one for the rest.
module speck_kogge_stone_core #(
  parameter integer Shares     = 3,
  parameter integer Registered = 1,
  parameter integer Refresh    = 1
) (
  input  wire                 clk_i,
  input  wire                 rst_ni,
  input  wire                 start_i,
  input  wire [         95:0] key_i,
  input  wire [Shares*96-1:0] data_sh_i,
  input  wire [(Refresh == 2 ? 358 : 93)-1:0] rnd_i,
  output wire                 load_o,
  output wire [Shares*96-1:0] data_sh_o,
  output wire                 done_o
);
  localparam integer Phases = Registered != 0 ? 8 : 1;

  wire [   Phases-1:0] phase;
  wire [          6:0] stages;
  wire [          4:0] round;
  wire [         47:0] round_key;
  wire [Shares*48-1:0] rotated_sh, y_sh, sum_sh;
  wire [Shares*96-1:0] next_sh;

  round_counter #(.Rounds(28), .Phases(Phases)) u_control (
    .clk_i(clk_i), .rst_ni(rst_ni), .start_i(start_i),
    .load_o(load_o), .round_o(round), .phase_o(phase), .done_o(done_o)
  );

  speck_key_schedule #(.OneCycleRounds(Registered != 0 ? 0 : 1)) u_key (
    .clk_i(clk_i), .load_i(load_o), .step_i(phase[Phases-1]), .round_i(round), .key_i(key_i),
    .round_key_o(round_key)
  );

  genvar i;
  for (i = 0; i < 7; i = i + 1) begin : g_stage
    assign stages[i] = phase[i%Phases];
  end

  speck_adder #(.Shares(Shares), .Registered(Registered), .Refresh(Refresh)) u_adder (
    .clk_i(clk_i), .en_i(stages), .a_sh_i(rotated_sh), .b_sh_i(y_sh), .rnd_i(rnd_i),
    .sum_sh_o(sum_sh)
  );

  for (i = 0; i < Shares; i = i + 1) begin : g_share
    wire [47:0] x, y;
    wire [47:0] new_x = sum_sh[48*i +: 48] ^ (i == 0 ? round_key : 48'd0);

    assign {x, y} = load_o ? data_sh_i[96*i +: 96] : data_sh_o[96*i +: 96];
    assign rotated_sh[48*i +: 48] = {x[7:0], x[47:8]};
    assign y_sh[48*i +: 48]       = y;
    assign next_sh[96*i +: 96]    = {new_x, {y[44:0], y[47:45]} ^ new_x};
  end

  share_reg #(.Shares(Shares), .Width(96)) u_state (
    .clk_i(clk_i), .en_i(load_o | phase[Phases-1]),
    .d_sh_i(Registered != 0 && load_o ? data_sh_i : next_sh), .q_sh_o(data_sh_o)
  );
endmodule
