"""Records into a project and out of it."""
