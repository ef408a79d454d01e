// The inverse of the AES S-box, as a table.
module aes_inverse_sbox (
  input  wire [7:0] x_i,
  output wire [7:0] y_o
);
  reg [127:0] row;

  always @* begin
    case (x_i[7:4])
      4'h0: row = 128'h52_09_6a_d5_30_36_a5_38_bf_40_a3_9e_81_f3_d7_fb;
      4'h1: row = 128'h7c_e3_39_82_9b_2f_ff_87_34_8e_43_44_c4_de_e9_cb;
      4'h2: row = 128'h54_7b_94_32_a6_c2_23_3d_ee_4c_95_0b_42_fa_c3_4e;
      4'h3: row = 128'h08_2e_a1_66_28_d9_24_b2_76_5b_a2_49_6d_8b_d1_25;
      4'h4: row = 128'h72_f8_f6_64_86_68_98_16_d4_a4_5c_cc_5d_65_b6_92;
      4'h5: row = 128'h6c_70_48_50_fd_ed_b9_da_5e_15_46_57_a7_8d_9d_84;
      4'h6: row = 128'h90_d8_ab_00_8c_bc_d3_0a_f7_e4_58_05_b8_b3_45_06;
      4'h7: row = 128'hd0_2c_1e_8f_ca_3f_0f_02_c1_af_bd_03_01_13_8a_6b;
      4'h8: row = 128'h3a_91_11_41_4f_67_dc_ea_97_f2_cf_ce_f0_b4_e6_73;
      4'h9: row = 128'h96_ac_74_22_e7_ad_35_85_e2_f9_37_e8_1c_75_df_6e;
      4'ha: row = 128'h47_f1_1a_71_1d_29_c5_89_6f_b7_62_0e_aa_18_be_1b;
      4'hb: row = 128'hfc_56_3e_4b_c6_d2_79_20_9a_db_c0_fe_78_cd_5a_f4;
      4'hc: row = 128'h1f_dd_a8_33_88_07_c7_31_b1_12_10_59_27_80_ec_5f;
      4'hd: row = 128'h60_51_7f_a9_19_b5_4a_0d_2d_e5_7a_9f_93_c9_9c_ef;
      4'he: row = 128'ha0_e0_3b_4d_ae_2a_f5_b0_c8_eb_bb_3c_83_53_99_61;
      4'hf: row = 128'h17_2b_04_7e_ba_77_d6_26_e1_69_14_63_55_21_0c_7d;
    endcase
  end

  assign y_o = row[{~x_i[3:0], 3'b000} +: 8];
endmodule
