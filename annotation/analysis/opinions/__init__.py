"""Figures on opinions: their spans, their attributes and whole opinions."""
