"""Accounts, members and the ways in."""
