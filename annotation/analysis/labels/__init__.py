"""Figures on labels, in each view of the scheme."""
