"""One participant's run on disk: its record, its trial log, and how runs are found."""
