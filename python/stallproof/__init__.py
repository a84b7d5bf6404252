"""Finds the stallproof executable, for the pytest plug-in and the Edalize tool."""

import os
import shutil
import sysconfig


def executable() -> str:
    """The one in this Python environment, even if that is not active, or else the one on PATH."""
    folders = [sysconfig.get_path("scripts"), *os.get_exec_path()]
    found = shutil.which("stallproof", path=os.pathsep.join(folders))
    if found is None:
        raise FileNotFoundError("the stallproof executable is not on PATH")
    return found
