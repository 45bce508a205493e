"""Figures about a project, which jobs compute and pages only show."""
