"""Linear projections: CMLHL, MLHL and PCA."""
