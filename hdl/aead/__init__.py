"""The streaming interface of the authenticated ciphers, and what their models share."""
