// The inverse S-box in one layer with td+1 shares (4 -> 4 or 8 -> 17), before refreshing.
//
// A component function reads the same set of shares of every input bit, and takes the products
// that no earlier set holds. Any three shares lie in some set. No set holds all of four shares,
// and no two together hold all of eight.
//
// Claim: correct, and non-complete at order 1 with four shares, 2 with eight. Not uniform.
module prince_cubic_sets #(
  parameter integer Shares = 4
) (
  input  wire [                4*Shares-1:0] x_sh_i,
  output wire [4*(Shares == 4 ? 4 : 17)-1:0] y_sh_o
);
  localparam integer Count = Shares == 4 ? 4 : 17;
  localparam integer Reads = Shares == 4 ? 3 : 4;

  // One hex digit for each share of a set, the first set on the left.
  localparam [16*17-1:0] Sets = Shares == 4 ? {64'h0012_0013_0023_0123, 208'd0} : {
    144'h0127_0134_0156_0237_0247_0256_0356_0456_0567,
    128'h1236_1246_1257_1267_1357_1457_2345_3467
  };

  function automatic integer member(input integer set, place);
    member = {28'd0, Sets[16*(16-set)+4*place +: 4]};
  endfunction

  // The shares in the chosen places of a set, one bit for each.
  function automatic integer members(input integer set, places);
    integer place;
    begin
      members = 0;
      for (place = 0; place < Reads; place = place + 1)
        if ((places & 1 << place) != 0) members = members | 1 << member(set, place);
    end
  endfunction

  function automatic [15:0] first_to_hold(input integer set);
    integer earlier, held, places, shared;
    begin
      first_to_hold = 16'hFFFF;
      for (earlier = 0; earlier < set; earlier = earlier + 1) begin
        held = members(earlier, 15);
        shared = 0;
        for (places = 0; places < Reads; places = places + 1)
          if ((held & 1 << member(set, places)) != 0) shared = shared | 1 << places;
        for (places = 0; places < 16; places = places + 1)
          if ((places & ~shared) == 0) first_to_hold[places] = 1'b0;
      end
    end
  endfunction

  genvar k, slot, position;
  for (k = 0; k < Count; k = k + 1) begin : g_set
    wire [4*Reads-1:0] read;

    for (slot = 0; slot < Reads; slot = slot + 1) begin : g_slot
      localparam integer Share = member(k, slot);

      for (position = 0; position < 4; position = position + 1) begin : g_position
        assign read[Reads*position+slot] = x_sh_i[4*Share+position];
      end
    end

    prince_cubic_term #(.Reads(Reads), .ShareSets(first_to_hold(k))) u_term (
      .x_sh_i(read),
      .y_o   (y_sh_o[4*k +: 4])
    );
  end
endmodule
