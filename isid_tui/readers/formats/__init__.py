"""One module per group of formats. `registry` lists the formats in detection order."""
