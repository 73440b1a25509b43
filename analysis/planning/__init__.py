"""Planning a study by simulation: power, recovery, and test items that tell models apart."""
