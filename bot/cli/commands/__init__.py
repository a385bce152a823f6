"""The arguments of the commands that `bot.cli.index` lists."""
