"""The physics: delays, energy per toggle, static power and the measurement chain."""
