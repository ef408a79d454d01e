"""Power, energy per bit, area and timing, and the calibration of a target."""
