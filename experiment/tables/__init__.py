"""Reading CSV, xlsx and JSON files into cells of text, and writing tables for spreadsheets."""
