// The permutation generator: for each slot in turn, swap its entry with a random one of all 16.
// Veyrat-Charvillon, Medwed, Kerckhof and Standaert, "Shuffling against Side-Channel Attacks".
//
// Claim:      always a permutation, derived from the one before; slightly biased.
// Assumes:    slot_i holds for the three cycles of a swap. Nothing here is reset, so that a swap
//             that has begun always ends and no entry is lost.
// Randomness: 4 bits, in the cycle of exchange_i.
module aes_tiny_shuffler (
  input  wire       clk_i,
  input  wire [3:0] slot_i,
  input  wire       exchange_i,  // the second cycle of a swap; any cycle serves as the first
  input  wire [3:0] rnd_i,
  output wire [3:0] position_o,  // the slot's entry
  output reg  [3:0] previous_o   // position_o, one cycle later
);
  reg finish_q;

  aes_tiny_ram #(.Width(4), .AddressBits(4), .Initial(64'hFEDCBA9876543210)) u_order (
    .clk_i    (clk_i),
    .write_i  (exchange_i | finish_q),
    .address_i(exchange_i ? rnd_i : slot_i),
    .data_i   (previous_o),
    .data_o   (position_o)
  );

  always @(posedge clk_i) begin
    previous_o <= position_o;
    finish_q   <= exchange_i;
  end
endmodule
