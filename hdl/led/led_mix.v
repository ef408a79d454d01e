// LED's ShiftRows and MixColumnsSerial. Linear, so it serves one share.
// Nibble n is x_i[63-4*n -: 4], in row n / 4 and column n % 4.
module led_mix (
  input  wire [63:0] x_i,
  output wire [63:0] y_o
);
  function automatic [3:0] twice(input [3:0] x);
    twice = {x[2:1], x[0] ^ x[3], x[3]};
  endfunction

  // (a, b, c, d) becomes (b, c, d, 4a ^ b ^ 2c ^ 2d).
  function automatic [15:0] serial(input [15:0] x);
    serial = {x[11:0], twice(twice(x[15:12]) ^ x[7:4] ^ x[3:0]) ^ x[11:8]};
  endfunction

  genvar column, row;
  for (column = 0; column < 4; column = column + 1) begin : g_column
    wire [15:0] shifted;
    wire [15:0] mixed = serial(serial(serial(serial(shifted))));

    for (row = 0; row < 4; row = row + 1) begin : g_row
      assign shifted[15-4*row -: 4] = x_i[63-16*row-4*((column+row)%4) -: 4];
      assign y_o[63-16*row-4*column -: 4] = mixed[15-4*row -: 4];
    end
  end
endmodule
