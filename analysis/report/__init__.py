"""What reports share: the page, the output folder, APA wording, and the public plots."""
