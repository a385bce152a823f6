"""The installed command, in a folder and processes of its own."""

import asyncio
import json
import os
import sys


def configure(folder, tools, **settings):
    def table(values):
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())

    tables = "".join(f"[tools.{name}]\n{table(tool)}" for name, tool in tools.items())
    (folder / "blindtrial.toml").write_text(table(settings) + tables)


class Shell:
    def __init__(self, folder, database_url):
        self.folder, self.processes = folder, []
        outside = {k: v for k, v in os.environ.items() if not k.startswith("BLINDTRIAL_")}
        self.environment = outside | {"BLINDTRIAL_DATABASE_URL": database_url}

    def configure(self, tools, **settings):
        configure(self.folder, tools, **settings)

    async def start(self, *arguments, module="bot"):
        """Its output goes to the file `output` in the folder."""
        with (self.folder / "output").open("ab") as output:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", module, *arguments),
                cwd=self.folder,
                env=self.environment,
                stdout=output,
                stderr=output,
            )
        self.processes.append(process)
        return process

    @property
    def output(self):
        return (self.folder / "output").read_text()

    async def kill_all(self):
        for process in self.processes:
            if process.returncode is None:
                process.kill()
            await process.wait()
