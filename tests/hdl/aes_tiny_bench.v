// Feeds aes128_tiny one block after another, and prints for each its ciphertext, the order of its
// bytes and the cycle of done. With ResetAt, a first block is cut short by a reset in that cycle.
module aes_tiny_bench;
  parameter integer Shuffled = 0, Prng = 0, NoiseLanes = 0, Blocks = 1, ResetAt = 0;
  parameter [127:0] Key = 0, Plaintext = 0, Seed = 0;

  reg clk = 0, rst_n = 0, start = 0;
  reg [7:0] key = 0, data = 0, rnd = 0;
  reg [127:0] block = Plaintext, ciphertext;
  reg [63:0] order;
  wire busy, valid, done;
  wire [7:0] result;
  wire [3:0] index;
  integer cycle = -1, step;

  aes128_tiny #(.Shuffled(Shuffled), .Prng(Prng), .NoiseLanes(NoiseLanes)) u_aes (
    .clk_i(clk), .rst_ni(rst_n), .start_i(start), .key_i(key), .data_i(data), .rnd_i(rnd),
    .busy_o(busy), .data_o(result), .index_o(index), .valid_o(valid), .done_o(done), .noise_o()
  );

  task tick;
    begin
      #1 clk = 1;
      #1 clk = 0;
      cycle = cycle + 1;
      if (valid) begin
        ciphertext[127-8*index -: 8] = result;
        order = {order, index};
      end
    end
  endtask

  task encrypt(input integer limit);
    begin
      while (busy) tick;
      start = 1;
      for (step = 0; step < limit && (step == 0 || !done); step = step + 1) begin
        tick;
        start = 0;
        key   = Key << 8 * (step / 4) >> 120;
        rnd   = Prng ? Seed << 8 * (step / 4) >> 120 : $random;
        data  = block << 8 * (step / 4) >> 120;
      end
    end
  endtask

  task reset;
    begin
      rst_n = 0;
      tick;
      rst_n = 1;
    end
  endtask

  initial begin
    reset;
    if (ResetAt) begin
      encrypt(ResetAt);
      reset;
    end
    repeat (Blocks) begin
      encrypt(2000);
      $display("%h %h %0d", ciphertext, order, cycle);
      block = ciphertext;
    end
  end
endmodule
