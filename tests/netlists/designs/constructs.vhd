-- Constructs that GHDL's Verilog writer has got wrong in some release, and common neighbours.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;

entity Constructs is
  generic (Step : natural := 1; Invert : boolean := false);
  port (
    Clk : in std_logic;
    X   : in std_logic_vector(15 downto 0);
    Y   : out std_logic_vector(199 downto 0));
end entity;

architecture rtl of Constructs is
  subtype nibble is std_logic_vector(3 downto 0);
  type nibbles is array (natural range <>) of nibble;
  type grid is array (0 to 1) of nibbles(0 to 3);
  type phase is (idle, busy, done);
  constant sbox : nibbles(0 to 15) := (
    x"C", x"5", x"6", x"B", x"9", x"0", x"A", x"D", x"3", x"E", x"F", x"8", x"4", x"7", x"1", x"2");
  constant wide : std_logic_vector(47 downto 0) := x"9E3779B97F4A";
  constant cells : grid := ((x"1", x"8", x"3", x"6"), (x"F", x"2", x"B", x"4"));
  signal a, b, c : unsigned(3 downto 0);
  signal reg, wire : nibble;
  signal count : unsigned(3 downto 0) := x"5";
  signal ram : nibbles(0 to 7) := (others => x"3");
  signal bits : std_logic_vector(7 downto 0) := x"00";
  signal word : std_logic_vector(15 downto 0) := x"0000";
  signal looked_up : nibble := x"0";
  signal state : phase := idle;
begin
  a <= unsigned(X(3 downto 0));
  b <= unsigned(X(7 downto 4));
  c <= unsigned(X(11 downto 8));
  with X(1 downto 0) select reg <= x"1" when "00", X(7 downto 4) when "01", X(11 downto 8) when others;
  wire <= not reg when Invert else reg;

  process (Clk) begin
    if rising_edge(Clk) then
      count <= count + Step;
      looked_up <= sbox(to_integer(b));
      bits(to_integer(a(2 downto 0))) <= X(15);
      if X(14) = '1' then
        ram(to_integer(a(2 downto 0))) <= X(7 downto 4);
        word(4 * to_integer(c(1 downto 0)) + 3 downto 4 * to_integer(c(1 downto 0))) <= X(3 downto 0);
      end if;
      case state is
        when idle => if X(13) = '1' then state <= busy; end if;
        when busy => state <= done;
        when others => state <= idle;
      end case;
    end if;
  end process;

  Y(3 downto 0) <= wire;
  Y(7 downto 4) <= sbox(to_integer(a));
  Y(11 downto 8) <= std_logic_vector(shift_right(signed(a), to_integer(b(1 downto 0))));
  Y(15 downto 12) <= std_logic_vector(rotate_left(a, 1) xor rotate_right(b, 3));
  Y(19 downto 16) <= std_logic_vector(abs signed(a));
  Y(27 downto 20) <= std_logic_vector(signed(a) * signed(b));
  Y(35 downto 28) <= std_logic_vector(a * b);
  Y(39 downto 36) <= std_logic_vector(minimum(a, b) + unsigned(maximum(signed(b), signed(c))));
  Y(43 downto 40) <= std_logic_vector(a mod x"3" + b / x"5");
  Y(47 downto 44) <= std_logic_vector(count);
  Y(51 downto 48) <= ram(to_integer(b(2 downto 0)));
  Y(59 downto 52) <= bits;
  Y(75 downto 60) <= word;
  Y(79 downto 76) <= X(4 * to_integer(c(1 downto 0)) + 3 downto 4 * to_integer(c(1 downto 0)));
  Y(80) <= X(to_integer(c));
  Y(81) <= '1' when state = done else '0';
  Y(82) <= xor X;
  Y(83) <= '1' when signed(a) >= signed(b) else '0';
  Y(131 downto 84) <= wide xor (X & X & X);
  Y(135 downto 132) <= cells(to_integer(a(0 downto 0)))(to_integer(b(1 downto 0)));
  Y(139 downto 136) <= looked_up;
  Y(143 downto 140) <= (others => '0');
  Y(151 downto 144) <= std_logic_vector(resize(signed(c), 8));
  Y(155 downto 152) <= std_logic_vector(rotate_left(a, to_integer(b(1 downto 0))));
  Y(159 downto 156) <= std_logic_vector(signed(a) rem x"3");
  Y(163 downto 160) <= std_logic_vector(signed(a) mod x"3");
  Y(167 downto 164) <= std_logic_vector(signed(a) / x"3");
  Y(171 downto 168) <= std_logic_vector((a xnor b) nor shift_left(c, to_integer(b)));
  Y(199 downto 172) <= (others => and X(1 downto 0));
end architecture;
