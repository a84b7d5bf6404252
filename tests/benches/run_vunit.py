"""Runs the VUnit benches with the fault that $FAULT selects."""

import os

from vunit import VUnit

project = VUnit.from_argv(compile_builtins=False)
project.add_vhdl_builtins()
library = project.add_library("lib")
library.add_source_files("tb_fifo.vhd")
if "WITH_OSVVM" in os.environ:
    project.add_osvvm()
    library.add_source_files("tb_uart.vhd")
library.set_generic("fault", os.environ.get("FAULT", "none"))
# VUnit itself then passes a test whose assertion fails.
library.set_sim_option("vhdl_assert_stop_level", "failure")
project.main()
