// The tiny AES's state machine, with its byte and round counters.
//
//   load           1 + 16*4     = 65 cycles, the start cycle included
//   key schedule   1 + 16*3 + 1 = 50 cycles, before each of the ten rounds
//   round          1 + 16*6     = 97 cycles, nine times
//   last round     1 + 16*2     = 33 cycles
module aes_tiny_control (
  input  wire       clk_i,
  input  wire       rst_ni,
  input  wire       start_i,
  output reg  [3:0] slot_o,          // counts the 16 bytes of each phase
  output reg  [3:0] round_o,         // 0 while loading
  output wire       idle_o,
  output wire       load_key_o,
  output wire       load_data_o,
  output wire       in_round_o,      // the bytes of this phase may be taken in any order
  output wire       read_state_o,
  output wire [1:0] row_offset_o,    // of the state byte that is read
  output wire       read_before_o,   // read the key's column before this byte's
  output wire       read_constant_o,
  output wire       substitute_o,
  output wire       accumulate_o,
  output wire [1:0] factor_o,
  output wire       write_key_o,
  output wire       write_state_o,
  output reg        valid_o          // the accumulator holds a byte of the ciphertext
);
  localparam [4:0] Idle = 5'd0, LoadKey = 5'd4, StoreKey = 5'd5, LoadData = 5'd6, StoreData = 5'd7;
  localparam [4:0] KeySetup = 5'd1, KeyRead = 5'd8, KeyAdd = 5'd9, KeyConstant = 5'd10;
  localparam [4:0] KeyWrite = 5'd11, RoundSetup = 5'd2, RoundKey = 5'd16, RoundWrite = 5'd17;
  localparam [4:0] Mix0 = 5'd24, Mix1 = 5'd25, Mix2 = 5'd26, Mix3 = 5'd27, Last = 5'd28;

  (* fsm_encoding = "none" *) reg [4:0] step_q;
  reg [4:0] step_d;

  wire last_slot = slot_o == 4'd15;
  wire next_slot = write_state_o || step_q == KeyWrite || step_q == Last;

  always @* begin
    case (step_q)
      Idle:        step_d = start_i ? LoadKey : Idle;
      LoadKey:     step_d = StoreKey;
      StoreKey:    step_d = LoadData;
      LoadData:    step_d = StoreData;
      StoreData:   step_d = last_slot ? KeySetup : LoadKey;
      KeySetup:    step_d = KeyRead;
      KeyRead:     step_d = KeyAdd;
      KeyAdd:      step_d = slot_o == 4'd0 ? KeyConstant : KeyWrite;
      KeyConstant: step_d = KeyWrite;
      KeyWrite:    step_d = last_slot ? RoundSetup : KeyRead;
      RoundSetup:  step_d = RoundKey;
      RoundKey:    step_d = round_o[3] && round_o[1] ? Last : Mix0;
      Mix0:        step_d = Mix1;
      Mix1:        step_d = Mix2;
      Mix2:        step_d = Mix3;
      Mix3:        step_d = RoundWrite;
      RoundWrite:  step_d = last_slot ? KeySetup : RoundKey;
      Last:        step_d = last_slot ? Idle : RoundKey;
      default:     step_d = Idle;
    endcase
  end

  // The counters are cleared a cycle after a reset, not by it: the shuffler may still need slot_o.
  always @(posedge clk_i) begin
    step_q  <= rst_ni ? step_d : Idle;
    valid_o <= rst_ni && step_q == Last;
    if (idle_o) slot_o <= 4'd0;
    else if (next_slot) slot_o <= slot_o + 4'd1;
    if (idle_o) round_o <= 4'd0;
    else if (step_q == KeySetup) round_o <= round_o + 4'd1;
  end

  assign idle_o          = step_q == Idle;
  assign load_key_o      = step_q == LoadKey || step_q == StoreKey;
  assign load_data_o     = step_q == LoadData;
  assign in_round_o      = step_q[4];
  assign read_state_o    = step_q[4] && step_q[3];
  assign row_offset_o    = step_q[1:0];
  assign read_before_o   = step_q == KeyAdd;
  assign read_constant_o = step_q == KeyConstant;
  assign substitute_o    = read_state_o || (read_before_o && slot_o[3:2] == 2'd0);
  assign accumulate_o    = read_state_o || read_before_o || read_constant_o || load_data_o;
  assign factor_o        = step_q == Mix0 ? 2'd2 : step_q == Mix1 ? 2'd3 : 2'd1;
  assign write_key_o     = step_q == StoreKey || step_q == KeyWrite;
  assign write_state_o   = step_q == StoreData || step_q == RoundWrite;
endmodule
