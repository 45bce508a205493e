"""What a lead sets up: projects, their schemes and guidelines, and experiments."""
