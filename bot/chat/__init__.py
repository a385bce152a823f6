"""The chat's features, a module each. `bot.telegram.route` says how one declares itself."""
