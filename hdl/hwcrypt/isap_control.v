// Sequences ISAP v2.0. Each step edits the state in one cycle and names the rounds that follow;
// the next step waits until they have run, three a cycle.
//
// An encryption interleaves the key stream and the MAC, parking the state that is not in use.
// A decryption hashes the ciphertext, checks the tag, and only then derives the key stream.
module isap_control (
  input  wire        clk_i,
  input  wire        rst_ni,
  input  wire [19:0] rounds_i,      // {sH, sB, sE, sK}
  input  wire [2:0]  rekey_log2_i,
  input  wire        has_tag_i,
  input  wire        rejected_i,
  input  wire        pending_i,
  input  wire        take_i,
  input  wire        nonce_i,
  input  wire        ad_i,
  input  wire        message_i,
  input  wire        tag_i,
  input  wire        first_i,
  input  wire        last_i,
  input  wire        short_i,
  input  wire        empty_i,
  output wire        ready_o,
  output reg  [4:0]  left_o,        // rounds to go
  output wire        begin_mac_o,
  output wire        absorb_o,
  output wire        separate_o,
  output wire        pad_o,
  output wire        swap_o,
  output wire        begin_rekey_o,
  output wire        rekey_o,
  output wire        end_rekey_o
);
  localparam [2:0] Idle = 3'd0, Pad = 3'd1, Rekey = 3'd2, EndRekey = 3'd3, Unpark = 3'd4;

  reg [2:0] state_q;
  reg [6:0] absorbed_q;  // bits of the re-keying input
  reg       keyed_q;     // the key stream's state exists
  reg       tagged_q;    // the MAC is complete

  wire [4:0] hash_rounds, bit_rounds, stream_rounds, key_rounds;
  assign {hash_rounds, bit_rounds, stream_rounds, key_rounds} = rounds_i;

  wire       resting    = left_o == 5'd0;
  wire       idle       = resting && state_q == Idle;
  wire       hashing    = has_tag_i && !tagged_q;
  wire       needs_key  = message_i ? !keyed_q && !empty_i && !rejected_i : tag_i && !tagged_q;
  wire [7:0] absorbed   = {1'b0, absorbed_q} + (8'd1 << rekey_log2_i);
  wire       unpark     = resting && state_q == Unpark;
  wire       squeeze    = take_i && message_i && !hashing && keyed_q && !last_i;

  assign ready_o       = idle && !needs_key;
  assign begin_mac_o   = take_i && nonce_i;
  assign absorb_o      = take_i && hashing && !nonce_i;
  assign separate_o    = absorb_o && !ad_i && first_i;
  assign pad_o         = resting && state_q == Pad;
  assign swap_o        = unpark || (absorb_o && keyed_q);
  assign begin_rekey_o = idle && pending_i && needs_key;
  assign rekey_o       = resting && state_q == Rekey;
  assign end_rekey_o   = resting && state_q == EndRekey;

  always @(posedge clk_i) begin
    left_o <= left_o > 5'd3 ? left_o - 5'd3 : 5'd0;
    if (begin_mac_o) {keyed_q, tagged_q, left_o} <= {2'd0, has_tag_i ? hash_rounds : 5'd0};
    if (absorb_o) begin
      left_o <= hash_rounds;
      if (last_i && !short_i) state_q <= Pad;
      else if (!last_i && keyed_q) state_q <= Unpark;
    end
    if (pad_o) {state_q, left_o} <= {Idle, hash_rounds};
    if (unpark || squeeze) {state_q, left_o} <= {Idle, stream_rounds};
    if (begin_rekey_o) {state_q, left_o, absorbed_q} <= {Rekey, key_rounds, 7'd0};
    if (rekey_o) begin
      absorbed_q        <= absorbed[6:0];
      {state_q, left_o} <= absorbed[7] ? {EndRekey, key_rounds} : {Rekey, bit_rounds};
    end
    if (end_rekey_o) begin
      {state_q, left_o}   <= {Idle, tag_i ? hash_rounds : stream_rounds};
      {tagged_q, keyed_q} <= {tagged_q || tag_i, !tag_i};
    end
    if (!rst_ni) {state_q, left_o} <= {Idle, 5'd0};
  end
endmodule
