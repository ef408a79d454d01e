"""Jobs on traces, stored or simulated: TVLA, CPA, export and comparison."""
