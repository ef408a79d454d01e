import pytest

from togglescope.experiments.core.acquisition import Acquisition
from togglescope.experiments.core.opening import open_bench
from togglescope.experiments.leak.options import LeakOptions
from togglescope.experiments.leak.plan import LeakPlan

RTL = """module keyed(input clk, input [3:0] a, k, output reg [3:0] y);
  always @(posedge clk) y <= a ^ k ^ (a & y);
endmodule
"""
DESIGN = """sources = ["keyed.v"]
clock = "clk"
cycles = 3
inputs.a = {{ role = "data", fixed = [1, 2], from_cycle = 1 }}
inputs.k = {{ role = "key", fixed = {keys} }}
"""


@pytest.mark.parametrize(("keys", "shared"), [("5", True), ("[5, 6]", False)])
def test_a_chips_fixed_values_share_its_programs_if_they_have_one_key(keys, shared, tmp_path):
    (tmp_path / "keyed.v").write_text(RTL)
    (tmp_path / "keyed.toml").write_text(DESIGN.format(keys=keys))
    bench, options = open_bench(str(tmp_path / "keyed.toml")), LeakOptions()
    plan = LeakPlan(bench, options)
    first = plan.acquisition(1, 0)
    first.block((0, 512))
    second = plan.acquisition(1, 1)
    assert (second.simulator is first.simulator) == shared
    assert plan.acquisition(2, 0).simulator is not first.simulator
    alone = Acquisition(bench, options, 1, 1, spread=options.spread)
    assert (second.block((0, 512)).traces == alone.block((0, 512)).traces).all()
