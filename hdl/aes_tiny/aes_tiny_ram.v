// A single-port RAM with an asynchronous read: distributed RAM on an FPGA.
module aes_tiny_ram #(
  parameter integer                      Width       = 8,
  parameter integer                      AddressBits = 5,
  parameter [(Width << AddressBits)-1:0] Initial     = 0  // word 0 in the lowest bits
) (
  input  wire                   clk_i,
  input  wire                   write_i,
  input  wire [AddressBits-1:0] address_i,
  input  wire [      Width-1:0] data_i,
  output wire [      Width-1:0] data_o
);
  reg [Width-1:0] words_q[0:2**AddressBits-1];

  integer word;
  initial begin
    for (word = 0; word < 2 ** AddressBits; word = word + 1)
      words_q[word] = Initial[Width*word +: Width];
  end

  always @(posedge clk_i) if (write_i) words_q[address_i] <= data_i;

  assign data_o = words_q[address_i];
endmodule
