"""A finished report: its shape, its conclusions and its plain formats. No NumPy."""
