"""Tables as people lay them out, in text or in a spreadsheet: with titles, empty rows and footers."""
