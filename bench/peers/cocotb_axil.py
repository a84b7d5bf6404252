"""Random writes and reads of an AXI4-Lite register file, with cocotbext-axi on Icarus."""

import logging
import random
import time
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner
from cocotbext.axi import AxiLiteBus, AxiLiteMaster  # type: ignore[import-untyped]

PAIRS = 2000


@cocotb.test()
async def write_and_read(dut: Any) -> None:
    Clock(dut.aclk, 10, "ns").start(start_high=False)
    logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)
    bus = AxiLiteBus.from_prefix(dut, "s_axi")
    manager = AxiLiteMaster(bus, dut.aclk, dut.aresetn, reset_active_level=False)
    dut.aresetn.value = 0
    await ClockCycles(dut.aclk, 4)
    dut.aresetn.value = 1
    start = time.perf_counter()
    for _ in range(PAIRS):
        address, value = 4 * random.randrange(4), random.getrandbits(32)
        await manager.write_dword(address, value)
        assert await manager.read_dword(address) == value
    print(f"speed: {2 * PAIRS / (time.perf_counter() - start)}")


def main() -> None:
    runner = get_runner("icarus")
    runner.build(sources=["lite_regs.sv"], hdl_toplevel="lite_regs", timescale=("1ns", "1ps"))
    assert get_results(runner.test(Path(__file__).stem, "lite_regs")) == (1, 0)


if __name__ == "__main__":
    main()
