// Feeds pdi.hex and sdi.hex to a streaming core, stalling each of the three streams at random,
// and prints the ports of every cycle. A bus that is not valid carries noise.
module stream_bench;
  parameter integer Shares = 1, PdiWords = 1, SdiWords = 1, Messages = 1, StallPercent = 0;
  localparam integer Width = 32 * Shares, MaxCycles = 100000;

  reg [Width-1:0] pdi[0:PdiWords-1];
  reg [Width-1:0] sdi[0:SdiWords-1];
  reg [Width-1:0] pdi_data = 0, sdi_data = 0;
  reg [159:0]     rnd = 0;
  reg             clk = 0, rst_n = 0, pdi_valid = 0, sdi_valid = 0, do_ready = 0;
  wire [Width-1:0] do_data;
  wire             pdi_ready, sdi_ready, do_valid, do_last;
  integer          seed = 1, pdi_at = 0, sdi_at = 0, finished = 0, cycle = 0;

  `TOP u_core (
`ifdef RND_BITS
    .rnd_i(rnd[`RND_BITS-1:0]),
`endif
    .clk_i(clk), .rst_ni(rst_n),
    .pdi_data_i(pdi_data), .pdi_valid_i(pdi_valid), .pdi_ready_o(pdi_ready),
    .sdi_data_i(sdi_data), .sdi_valid_i(sdi_valid), .sdi_ready_o(sdi_ready),
    .do_data_o(do_data), .do_valid_o(do_valid), .do_ready_i(do_ready), .do_last_o(do_last)
  );

  function goes(input integer draw);
    goes = $unsigned(draw) % 100 >= StallPercent;
  endfunction

  initial begin
    $readmemh("pdi.hex", pdi);
    $readmemh("sdi.hex", sdi);
    forever #1 clk = !clk;
  end

  always @(posedge clk) begin : step
    reg offers;
    $display("%h %h %h %h %h %h %h %h %h %h %h %h", rst_n, pdi_data, pdi_valid, sdi_data, sdi_valid,
             do_ready, rnd, pdi_ready, sdi_ready, do_valid, do_last, do_data);
    if (pdi_valid && pdi_ready) pdi_at = pdi_at + 1;
    if (sdi_valid && sdi_ready) sdi_at = sdi_at + 1;
    if (do_valid && do_ready && do_last) finished = finished + 1;
    if (!pdi_valid || pdi_ready) begin
      offers = goes($random(seed)) && pdi_at < PdiWords;
      pdi_valid <= offers;
      pdi_data  <= offers ? pdi[pdi_at] : {$random(seed), $random(seed)};
    end
    if (!sdi_valid || sdi_ready) begin
      offers = goes($random(seed)) && sdi_at < SdiWords;
      sdi_valid <= offers;
      sdi_data  <= offers ? sdi[sdi_at] : {$random(seed), $random(seed)};
    end
    do_ready <= goes($random(seed));
`ifdef RND_BITS
    rnd <= {$random(seed), $random(seed), $random(seed), $random(seed), $random(seed)};
`endif
    rst_n <= 1;
    cycle = cycle + 1;
    if (finished == Messages || cycle == MaxCycles) $finish;
  end
endmodule
