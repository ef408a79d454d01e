// Sequences Ascon-128: the mode, and in each round 8 + Latency cycles of S-boxes, then one cycle
// of the linear layer for each of the five words.
module ascon_control #(
  parameter integer Latency = 0  // of the S-boxes
) (
  input  wire       clk_i,
  input  wire       rst_ni,
  input  wire       take_i,
  input  wire       nonce_i,
  input  wire       ad_i,
  input  wire       message_i,
  input  wire       first_i,
  input  wire       last_i,
  input  wire       short_i,
  input  wire       empty_i,
  output wire       ready_o,
  output wire       load_o,      // initial value, key and half the nonce
  output wire       load_low_o,  // the other half
  output wire       absorb_o,
  output wire       pad_o,       // a block of padding alone
  output wire       separate_o,
  output wire       key_high_o,  // into x1 and x2
  output wire       key_low_o,   // into x3 and x4
  output wire       substitute_o,
  output wire       feed_o,
  output wire [7:0] constant_o,
  output wire       diffuse_o,
  output wire [2:0] word_o
);
  localparam [2:0] Idle = 3'd0, Substitute = 3'd1, Diffuse = 3'd2, PadAd = 3'd3,
                   PadMessage = 3'd4, KeyHigh = 3'd5, KeyLow = 3'd6;
  localparam [3:0] LastSlice = 4'd7 + Latency[3:0];

  reg [2:0] state_q, after_q;
  reg [3:0] round_q, count_q;

  assign ready_o      = state_q == Idle;
  assign load_o       = take_i && nonce_i && first_i;
  assign load_low_o   = take_i && nonce_i && !first_i;
  assign absorb_o     = take_i && (message_i || (ad_i && !empty_i));
  assign separate_o   = take_i && message_i && first_i;
  assign pad_o        = state_q == PadAd || state_q == PadMessage;
  assign key_high_o   = state_q == KeyHigh;
  assign key_low_o    = state_q == KeyLow;
  assign substitute_o = state_q == Substitute;
  assign feed_o       = substitute_o && !count_q[3];
  assign constant_o   = count_q == 4'd0 ? {~round_q, round_q} : 8'd0;
  assign diffuse_o    = state_q == Diffuse;
  assign word_o       = count_q[2:0];

  always @(posedge clk_i) begin
    case (state_q)
      Idle: if (load_low_o) {state_q, round_q, after_q} <= {Substitute, 4'd0, KeyLow};
      else if (absorb_o) begin
        state_q <= message_i && short_i ? KeyHigh : Substitute;
        round_q <= 4'd6;
        after_q <= !last_i || short_i ? Idle : ad_i ? PadAd : PadMessage;
      end
      Substitute: begin
        count_q <= count_q + 4'd1;
        if (count_q == LastSlice) {state_q, count_q} <= {Diffuse, 4'd0};
      end
      Diffuse: begin
        count_q <= count_q + 4'd1;
        if (count_q == 4'd4) begin
          count_q <= 4'd0;
          round_q <= round_q + 4'd1;
          state_q <= round_q == 4'd11 ? after_q : Substitute;
        end
      end
      PadAd:      {state_q, round_q, after_q} <= {Substitute, 4'd6, Idle};
      PadMessage: state_q <= KeyHigh;
      KeyHigh:    {state_q, round_q, after_q} <= {Substitute, 4'd0, KeyLow};
      default:    state_q <= Idle;
    endcase
    if (!rst_ni) {state_q, count_q} <= {Idle, 4'd0};
  end
endmodule
