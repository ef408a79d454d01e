// Sequences Ascon-128: the mode, and in each round Slices + Latency cycles of S-boxes, then the
// linear layer in one cycle or five. A block is absorbed in the cycle after take_i.
//
// Whatever steers the state comes straight from a flip-flop: a glitch on it would reach every bit.
module ascon_control #(
  parameter integer Slices     = 8,
  parameter integer Latency    = 0,  // of the S-boxes
  parameter integer WordSerial = 1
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
  output reg        hold_o,      // the words stay, and may have something added
  output reg        load_o,      // the initial value, and the nonce's first half
  output reg        load_low_o,  // its second half
  output reg        absorb_o,
  output reg        pad_o,       // a block of padding alone
  output reg        separate_o,
  output reg        key_high_o,  // into x1 and x2
  output reg        key_low_o,   // into x3 and x4
  output reg        substitute_o,
  output reg        feed_o,
  output wire [7:0] constant_o,
  output reg        diffuse_o,
  output reg  [4:0] word_o       // one-hot while diffusing
);
  localparam [3:0] Idle = 4'd0, Load = 4'd1, LoadLow = 4'd2, Absorb = 4'd3, AbsorbFinal = 4'd4,
                   Substitute = 4'd5, Diffuse = 4'd6, PadAd = 4'd7, PadMessage = 4'd8,
                   KeyHigh = 4'd9, KeyLow = 4'd10;
  localparam [3:0] LastSlice = Slices[3:0] + Latency[3:0] - 4'd1;

  reg [3:0] state_d, state_q, after_q, round_q, slice_q;

  wire [3:0] slice_d    = substitute_o ? slice_q + 4'd1 : 4'd0;
  wire       round_ends = WordSerial != 0 ? word_o[4] : diffuse_o;

  assign ready_o    = state_q == Idle;
  assign constant_o = slice_q == 4'd0 ? {~round_q, round_q} : 8'd0;

  always @* begin
    state_d = state_q;
    case (state_q)
      Idle: if (take_i) begin
        if (nonce_i) state_d = first_i ? Load : LoadLow;
        if (ad_i && !empty_i) state_d = Absorb;
        if (message_i) state_d = short_i ? AbsorbFinal : Absorb;
      end
      LoadLow, Absorb, PadAd, KeyHigh: state_d = Substitute;
      AbsorbFinal, PadMessage:         state_d = KeyHigh;
      Substitute: if (slice_q == LastSlice) state_d = Diffuse;
      Diffuse:    if (round_ends) state_d = round_q == 4'd11 ? after_q : Substitute;
      default:    state_d = Idle;
    endcase
    if (!rst_ni) state_d = Idle;
  end

  always @(posedge clk_i) begin
    state_q <= state_d;
    slice_q <= slice_d;
    case (state_q)
      Idle: if (take_i)
        {round_q, after_q} <= {4'd6, !last_i || short_i ? Idle : ad_i ? PadAd : PadMessage};
      PadAd:            {round_q, after_q} <= {4'd6, Idle};
      LoadLow, KeyHigh: {round_q, after_q} <= {4'd0, KeyLow};
      default:          if (round_ends) round_q <= round_q + 4'd1;
    endcase

    hold_o       <= state_d != Load && state_d != Substitute && state_d != Diffuse;
    load_o       <= state_d == Load;
    load_low_o   <= state_d == LoadLow;
    absorb_o     <= state_d == Absorb || state_d == AbsorbFinal;
    pad_o        <= state_d == PadAd || state_d == PadMessage;
    separate_o   <= take_i && message_i && first_i;
    key_high_o   <= state_d == Load || state_d == KeyHigh;
    key_low_o    <= state_d == KeyLow;
    substitute_o <= state_d == Substitute;
    feed_o       <= state_d == Substitute && slice_d < Slices[3:0];
    diffuse_o    <= state_d == Diffuse;
    word_o       <= state_d == Diffuse ? {word_o[3:0], substitute_o} : 5'd0;
  end
endmodule
