"""The ways in and out: chat, command line, HTTP, and the wiring behind them."""
