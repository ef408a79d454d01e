// PRINCE's involution M': each output bit is the XOR of three input bits of its column.
module prince_mix (
  input  wire [63:0] x_i,
  output wire [63:0] y_o
);
  localparam [15:0] Masks = 16'h7BDE;

  genvar column, row;
  for (column = 0; column < 4; column = column + 1) begin : g_column
    for (row = 0; row < 4; row = row + 1) begin : g_row
      localparam integer Turn = (row + (column == 1 || column == 2 ? 1 : 0)) % 4;
      localparam [15:0] Mask = Masks << 4 * Turn | Masks >> 16 - 4 * Turn;

      wire [15:0] kept = x_i[63-16*column -: 16] & Mask;

      assign y_o[63-16*column-4*row -: 4] = kept[15:12] ^ kept[11:8] ^ kept[7:4] ^ kept[3:0];
    end
  end
endmodule
