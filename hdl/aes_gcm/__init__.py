"""AES-128-GCM."""
