"""The one path from bytes to a labelled table, which every text format and spreadsheet shares."""
