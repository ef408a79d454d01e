// One share of the byte-serial AES state, with MixColumns.
//
// Each row has four slots. ShiftRows moves no byte: a new column is written into the slots
// that its bytes were read from, so after n rounds, column c of row r is in slot c + n r.
module aes_serial_state (
  input  wire         clk_i,
  input  wire         load_i,
  input  wire [127:0] data_i,
  input  wire [  3:0] read_i,      // {slot, row} of byte_o
  input  wire         bypass_i,    // that byte is only now being written
  output wire [  7:0] byte_o,      // to the S-box
  input  wire [  7:0] byte_i,      // from the S-box
  input  wire         last_i,      // leave out MixColumns
  output wire [ 31:0] column_o,    // of the last four byte_i
  input  wire [ 31:0] column_i,    // the same, with the round key added
  input  wire [ 15:0] write_i,     // which bytes take it, by {slot, row}
  output wire [127:0] data_o       // after ten rounds
);
  reg  [23:0] collected_q;
  wire [31:0] substituted = {collected_q, byte_i};
  wire [31:0] mixed;
  wire [ 7:0] bytes[0:15];

  always @(posedge clk_i) collected_q <= substituted[23:0];

  aes_mix_column u_mix (.x_i(substituted), .y_o(mixed));

  genvar n;
  for (n = 0; n < 16; n = n + 1) begin : g_byte
    localparam integer Row       = n % 4;
    localparam integer FinalSlot = (n / 4 + 10 * Row) % 4;

    reg [7:0] byte_q;

    always @(posedge clk_i) begin
      if (load_i) byte_q <= data_i[127-8*n -: 8];
      else if (write_i[n]) byte_q <= column_i[31-8*Row -: 8];
    end

    assign bytes[n] = byte_q;
    assign data_o[127-8*n -: 8] = bytes[4*FinalSlot+Row];
  end

  assign byte_o   = bypass_i ? column_i[7:0] : bytes[read_i];
  assign column_o = last_i ? substituted : mixed;
endmodule
