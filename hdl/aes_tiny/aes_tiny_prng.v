// Makes the tiny AES its own generator of random numbers.
//
// A pool of 128 bits shuffles two encryptions. The core then encrypts the pool, under the last
// round key that the key RAM still holds, and the result is the next pool.
//
// Randomness: a seed of 16 bytes, read while the first block after a reset is loaded.
module aes_tiny_prng (
  input  wire       clk_i,
  input  wire       rst_ni,
  input  wire [7:0] seed_i,
  input  wire       load_key_i,
  input  wire [3:0] slot_i,
  input  wire [7:0] data_i,
  input  wire [3:0] index_i,
  input  wire       valid_i,
  input  wire       done_i,
  output wire       start_o,       // the pool is used up
  output wire       generating_o,  // the core is encrypting the pool
  output wire [7:0] pool_o,
  output wire [3:0] rnd_o
);
  localparam [1:0] Seeding = 2'd0, Second = 2'd1, Generating = 2'd2, First = 2'd3;

  (* fsm_encoding = "none" *) reg [1:0] run_q;

  always @(posedge clk_i) begin
    if (!rst_ni) run_q <= Seeding;
    else if (done_i) run_q <= run_q == First ? Second : run_q + 2'd1;
  end

  assign start_o      = done_i && run_q == Second;
  assign generating_o = run_q == Generating;
  assign rnd_o        = run_q == Second ? pool_o[7:4] : pool_o[3:0];

  aes_tiny_ram #(.AddressBits(4)) u_pool (
    .clk_i    (clk_i),
    .write_i  (generating_o ? valid_i : run_q == Seeding && load_key_i),
    .address_i(valid_i ? index_i : slot_i),
    .data_i   (generating_o ? data_i : seed_i),
    .data_o   (pool_o)
  );
endmodule
