// Refresh in which each share but the last takes one fresh word, and the last their sum.
// For three shares: (x[0] ^ r, x[1] ^ s, x[2] ^ r ^ s).
//
// Claim:      the result is a uniform sharing, independent of the one that came in.
//             First order only: a probe on the last share's logic sees every fresh word.
// Randomness: (Shares - 1)*Width fresh bits.
// Latency:    combinational.
// Layout:     share i occupies [i*Width +: Width].
module refresh_sum #(
  parameter integer Shares = 3,
  parameter integer Width  = 1
) (
  input  wire [    Shares*Width-1:0] x_sh_i,
  input  wire [(Shares-1)*Width-1:0] rnd_i,
  output wire [    Shares*Width-1:0] z_sh_o
);
  function automatic [Width-1:0] sum(input [(Shares-1)*Width-1:0] words);
    integer word;
    begin
      sum = {Width{1'b0}};
      for (word = 0; word < Shares - 1; word = word + 1) sum = sum ^ words[word*Width +: Width];
    end
  endfunction

  assign z_sh_o = x_sh_i ^ {sum(rnd_i), rnd_i};
endmodule
