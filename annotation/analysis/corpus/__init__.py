"""What a corpus holds, per split. No NumPy."""
