"""The HTTP routes, and the server that runs them."""
