// PRINCE's round constants. Constant 11 is alpha.
function automatic [63:0] round_constant(input integer index);
  case (index)
    1:       round_constant = 64'h13198a2e03707344;
    2:       round_constant = 64'ha4093822299f31d0;
    3:       round_constant = 64'h082efa98ec4e6c89;
    4:       round_constant = 64'h452821e638d01377;
    5:       round_constant = 64'hbe5466cf34e90c6c;
    6:       round_constant = 64'h7ef84f78fd955cb1;
    7:       round_constant = 64'h85840851f1ac43aa;
    8:       round_constant = 64'hc882d32f25323c54;
    9:       round_constant = 64'h64a51195e0e3610d;
    10:      round_constant = 64'hd3b5a399ca0c2399;
    11:      round_constant = 64'hc0ac29b7c97c50dd;
    default: round_constant = 64'h0000000000000000;
  endcase
endfunction
