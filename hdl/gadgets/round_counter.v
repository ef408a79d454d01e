// Control for an iterative core of Rounds rounds, each of Phases cycles.
//
// The start cycle is phase 0 of round 0, so done_o comes Rounds*Phases cycles later, for one
// cycle, in which the next start is accepted. A start during reset or an operation is ignored.
module round_counter #(
  parameter integer Rounds = 2,
  parameter integer Phases = 1
) (
  input  wire                      clk_i,
  input  wire                      rst_ni,
  input  wire                      start_i,
  output wire                      load_o,   // this is the start cycle
  output reg  [$clog2(Rounds)-1:0] round_o,  // from 0
  output wire [        Phases-1:0] phase_o,  // one-hot; zero when idle
  output reg                       done_o
);
  localparam integer LastRound = Rounds - 1;

  reg  busy_q;
  wire active = busy_q | load_o;
  wire last   = phase_o[Phases-1] && round_o == LastRound[$clog2(Rounds)-1:0];

  assign load_o = start_i & ~busy_q & rst_ni;

  if (Phases == 1) begin : g_single
    assign phase_o = active;
  end else begin : g_phases
    reg [Phases-1:0] phase_q;

    assign phase_o = {phase_q[Phases-1:1], phase_q[0] | load_o};
    always @(posedge clk_i) begin
      if (!rst_ni || last) phase_q <= {Phases{1'b0}};
      else phase_q <= {phase_o[Phases-2:0], phase_q[Phases-1]};
    end
  end

  always @(posedge clk_i) begin
    busy_q <= rst_ni & active & ~last;
    done_o <= rst_ni & last;
    if (!rst_ni || last) round_o <= {$clog2(Rounds){1'b0}};
    else if (phase_o[Phases-1]) round_o <= round_o + 1'b1;
  end
endmodule
