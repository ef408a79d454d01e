// The AES S-box in a tower field with normal bases: Canright, "A Very Compact S-Box for AES".
// An element is {high half, low half}. Everything but the two products is linear.

// The columns come in the order of x's bits, 7 first.
function automatic [7:0] matrix(input [63:0] columns, input [7:0] x);
  integer n;
  begin
    matrix = 8'd0;
    for (n = 0; n < 8; n = n + 1) matrix = matrix ^ (columns[8*n +: 8] & {8{x[n]}});
  end
endfunction

function automatic [7:0] to_tower(input [7:0] x);
  to_tower = matrix(64'h98_F3_F2_48_09_81_A9_FF, x);
endfunction

// Includes the S-box's own linear map, but not its constant 8'h63.
function automatic [7:0] from_tower(input [7:0] x);
  from_tower = matrix(64'h58_2D_9E_0B_DC_04_03_24, x);
endfunction

// In GF(2^2), the square is also the inverse.
function automatic [1:0] gf4_square(input [1:0] x);
  gf4_square = {x[0], x[1]};
endfunction

function automatic [1:0] gf4_scale(input [1:0] x);
  gf4_scale = {x[0], x[1] ^ x[0]};
endfunction

function automatic [1:0] gf4_mul(input [1:0] x, input [1:0] y);
  gf4_mul = (x & y) ^ {2{^x & ^y}};
endfunction

function automatic [3:0] gf16_square_scale(input [3:0] x);
  gf16_square_scale = {gf4_square(x[3:2] ^ x[1:0]), x[1] ^ x[0], x[0]};
endfunction

function automatic [3:0] gf16_mul(input [3:0] x, input [3:0] y);
  gf16_mul = {gf4_mul(x[3:2], y[3:2]), gf4_mul(x[1:0], y[1:0])} ^
             {2{gf4_scale(gf4_mul(x[3:2] ^ x[1:0], y[3:2] ^ y[1:0]))}};
endfunction
