"""Matplotlib drawings. `draw_*` functions take axes; `*_figure` functions make a whole page."""
