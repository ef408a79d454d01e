-- sbox.v in VHDL.
library ieee;
use ieee.std_logic_1164.all;

entity sbox_share is
  port (
    clk : in std_logic;
    own, other, mask : in std_logic_vector(2 downto 0);
    y : out std_logic_vector(2 downto 0));
end entity;

architecture rtl of sbox_share is
  signal inner_q, cross_q : std_logic_vector(2 downto 0);
  function rotate(x : std_logic_vector(2 downto 0)) return std_logic_vector is
  begin
    return x(0) & x(2 downto 1);
  end function;
begin
  process (clk) begin
    if rising_edge(clk) then
      inner_q <= own xor (not rotate(own) and rotate(rotate(own)));
      cross_q <= (rotate(own) and rotate(rotate(other))) xor mask;
    end if;
  end process;
  y <= inner_q xor cross_q;
end architecture;

library ieee;
use ieee.std_logic_1164.all;

entity sbox is
  generic (Refresh : boolean := true);
  port (
    clk : in std_logic;
    x : in std_logic_vector(5 downto 0);
    r : in std_logic_vector(2 downto 0);
    y : out std_logic_vector(5 downto 0));
end entity;

architecture rtl of sbox is
  signal mask : std_logic_vector(2 downto 0);
begin
  mask <= r when Refresh else x(0) & x(2 downto 1);
  u0 : entity work.sbox_share port map (clk, x(2 downto 0), x(5 downto 3), mask, y(2 downto 0));
  u1 : entity work.sbox_share port map (clk, x(5 downto 3), x(2 downto 0), mask, y(5 downto 3));
end architecture;
