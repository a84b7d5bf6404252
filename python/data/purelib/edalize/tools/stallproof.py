"""The Edalize tool with which FuseSoC runs `stallproof check` on a core."""

import shlex
from typing import Any

from edalize.tools.edatool import Edatool
from edalize.utils import EdaCommands

from stallproof import executable

SOURCES = ("verilogSource", "systemVerilogSource", "vhdlSource", "vlt", "cSource", "cppSource")


def spell(value: object) -> str:
    """A parameter's value as `-G` takes it."""
    if isinstance(value, bool):
        return str(int(value))
    return f'"{value}"' if isinstance(value, str) else str(value)


class Stallproof(Edatool):
    description = "Verifies a ready/valid block with no testbench"

    TOOL_OPTIONS = {  # noqa: RUF012
        "stallproof_options": {
            "type": "str",
            "desc": "More flags for `stallproof check`",
            "list": True,
        },
    }

    def setup(self, edam: dict[str, Any]) -> None:
        super().setup(edam)  # type: ignore[no-untyped-call]
        folders: list[str] = []
        files = [file for file in self.files if file.get("file_type", "").startswith(SOURCES)]
        names = [file["name"] for file in files if not self._add_include_dir(file, folders)]
        parameters = self.vlogparam | self.generic
        defines = {name: self._param_value_str(value) for name, value in self.vlogdefine.items()}
        command = [
            *[executable(), "check", *names, "--top", self.toplevel],
            *(f"-I{folder}" for folder in folders),
            *(f"-G{name}={spell(value)}" for name, value in parameters.items()),
            *(f"-D{name}={value}" for name, value in defines.items()),
            *shlex.split(" ".join(self.tool_options.get("stallproof_options", []))),
        ]
        # The target is never made, so the check runs every time. Its build has a cache of its own.
        self.commands = EdaCommands()
        self.commands.add([shlex.join(command).replace("$", "$$")], ["stallproof-check"], [])
        self.commands.set_default_target("stallproof-check")
