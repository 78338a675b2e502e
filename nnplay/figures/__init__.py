"""Pure functions from arrays to what the browser draws.

Plotly figures are plain dicts: building them through `plotly.graph_objects` takes longer than a
slider move may. The tests validate them with it instead.
"""
