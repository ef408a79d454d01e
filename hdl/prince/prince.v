// Round-based PRINCE, unprotected: the datapath of prince_ti with one share.
//
// Claim:      none; it leaks.
// Assumes:    key_i and decrypt_i hold from start_i to done_o, both included.
// Randomness: none.
// Latency:    12 cycles.
module prince (
  input  wire         clk_i,
  input  wire         rst_ni,
  input  wire         start_i,
  input  wire         decrypt_i,
  input  wire [127:0] key_i,
  input  wire [ 63:0] data_i,
  output wire [ 63:0] data_o,
  output wire         done_o
);
  prince_ti #(.Order(0), .Shares(1), .Quadratic(0)) u_core (
    .clk_i    (clk_i),
    .rst_ni   (rst_ni),
    .start_i  (start_i),
    .decrypt_i(decrypt_i),
    .key_i    (key_i),
    .data_sh_i(data_i),
    .rnd_i    (1'b0),
    .data_sh_o(data_o),
    .done_o   (done_o)
  );
endmodule
