"""From marks to figures, a verdict and a recommendation."""
