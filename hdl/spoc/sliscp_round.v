// One of the 108 rounds of sLiSCP-light-192: a round of both Simeck boxes, and in the sixth of
// each step also the step constants and the mixing.
module sliscp_round (
  input  wire [191:0] state_i,
  input  wire [4:0]   step_i,
  input  wire [2:0]   round_i,
  output wire [191:0] state_o
);
  // Step 0 is on top.
  localparam [143:0] Box0  = 144'h07_04_06_25_17_1c_12_3b_26_15_3f_20_30_28_3c_22_13_1a;
  localparam [143:0] Box1  = 144'h27_34_2e_19_35_0f_08_0c_0a_2f_38_24_36_0d_2b_3e_01_21;
  localparam [143:0] Step0 = 144'h08_0c_0a_2f_38_24_36_0d_2b_3e_01_21_11_39_05_27_34_2e;
  localparam [143:0] Step1 = 144'h29_1d_33_2a_1f_10_18_14_1e_31_09_2d_1b_16_3d_03_02_23;

  wire [47:0] x0, x1, x2, x3, a, b;
  reg  [7:0]  box0, box1, step0, step1;
  integer     i;

  assign {x0, x1, x2, x3} = state_i;

  always @* begin
    {box0, box1, step0, step1} = 32'd0;
    for (i = 0; i < 18; i = i + 1)
      if (step_i == i[4:0])
        {box0, box1, step0, step1} = {Box0[143-8*i -: 8], Box1[143-8*i -: 8],
                                      Step0[143-8*i -: 8], Step1[143-8*i -: 8]};
  end

  simeck_round u_box0 (.data_i(x1), .constant_i(box0[round_i]), .data_o(a));
  simeck_round u_box1 (.data_i(x3), .constant_i(box1[round_i]), .data_o(b));

  wire [191:0] mixed = {a, b ^ x2 ^ {{40{1'b1}}, step1}, b, a ^ x0 ^ {{40{1'b1}}, step0}};

  assign state_o = round_i == 3'd5 ? mixed : {x0, a, x2, b};
endmodule
