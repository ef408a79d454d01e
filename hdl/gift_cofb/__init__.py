"""GIFT-COFB v1."""
