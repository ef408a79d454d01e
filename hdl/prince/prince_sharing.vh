// What follows from a sharing's order, its number of shares, and whether the S-box is split
// into quadratic layers. With order + 1 shares it is a "d+1" sharing, with more a "td+1" one.

// Component functions of one nonlinear layer.
function automatic integer output_shares(input integer order, shares, quadratic);
  if (shares == order + 1) output_shares = shares ** (quadratic != 0 ? 2 : 3);
  else if (order == 1) output_shares = shares;
  else output_shares = quadratic != 0 ? 10 : 17;
endfunction

// Cycles per S-box. A layer takes a second cycle if it must compress its output shares.
function automatic integer sbox_cycles(input integer order, shares, quadratic);
  sbox_cycles = (quadratic != 0 ? 3 : 1)
              * (output_shares(order, shares, quadratic) == shares ? 1 : 2);
endfunction

// Width of a random port that feeds `sboxes` S-boxes: one unused bit where they need none.
function automatic integer random_width(input integer order, shares, quadratic, sboxes);
  if (order == 0 || (order == 1 && shares == 3)) random_width = 1;
  else if (quadratic != 0) random_width = sboxes * shares * (shares - 1);
  else if (shares == 2) random_width = sboxes * 28;
  else random_width = sboxes * 4 * output_shares(order, shares, quadratic);
endfunction
