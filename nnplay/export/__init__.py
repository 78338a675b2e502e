"""Taking a run home: as code, as a saved run, or as a spreadsheet."""
