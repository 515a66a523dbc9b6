"""Functions from data to Plotly figures. They set no theme, so they suit light and dark."""
