"""The methods: for each its settings, its estimator and its analysis."""
