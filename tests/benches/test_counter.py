"""cocotb tests that go wrong in the way that $FAULT selects. As a script, it is their runner."""

import os

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles

FAULT = os.environ.get("FAULT", "none")


@cocotb.test()
async def counts(dut):
    cocotb.start_soon(Clock(dut.clk, 10, "ns").start())
    await ClockCycles(dut.clk, 5)
    dut._log.error("an error that this test provokes")
    assert FAULT != "test", f"the count stopped at {int(dut.count.value)}"


@cocotb.test(expect_fail=True)
async def known_gap(dut):
    assert FAULT == "mended"


@cocotb.test(skip=True)
async def not_yet(dut):
    pass


if __name__ == "__main__":
    from cocotb_tools.runner import get_runner

    runner = get_runner("icarus")
    runner.build(sources=["counter.sv"], hdl_toplevel="counter", timescale=("1ns", "1ps"))
    runner.test(
        "test_counter",
        "counter",
        plusargs=[f"+fault={FAULT}"],
        test_filter="nothing" if FAULT == "empty" else None,
    )
