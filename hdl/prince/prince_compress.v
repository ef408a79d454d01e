// The XOR of Terms words: one share, from the registered terms that belong to it.
module prince_compress #(
  parameter integer Terms = 2,
  parameter integer Width = 4
) (
  input  wire [Terms*Width-1:0] terms_i,
  output wire [      Width-1:0] sum_o
);
  genvar position, term;
  for (position = 0; position < Width; position = position + 1) begin : g_position
    wire [Terms-1:0] bits;

    for (term = 0; term < Terms; term = term + 1) begin : g_term
      assign bits[term] = terms_i[Width*term+position];
    end
    assign sum_o[position] = ^bits;
  end
endmodule
