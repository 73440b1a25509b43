"""Who counts in the sample: copies of runs, withdrawals, corrected IDs and merging."""
