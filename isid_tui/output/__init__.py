"""Results as text: for a terminal, a pipe, a spreadsheet, a browser or a newsletter."""
