"""What a model does on a design or on a study's trials."""
