"""The server that gives out a study and keeps its journals."""
