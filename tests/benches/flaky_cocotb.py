"""A cocotb suite for the gate to triage. Its runner exits 0 whatever the tests do."""

import os
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotb_tools.runner import get_runner


@cocotb.test()
async def fails_on_odd_seeds(dut):
    Clock(dut.clk, 10, "ns").start()
    await ClockCycles(dut.clk, 4)
    assert int(dut.count.value) > 0
    assert int(os.environ["COCOTB_RANDOM_SEED"]) % 2 == 0


@cocotb.test()
async def fails_once(dut):
    token = Path(os.environ["OUTSIDE"], "once")
    was_there = token.exists()
    token.unlink(missing_ok=True)
    assert not was_there


if __name__ == "__main__":
    if "FORGET_THE_SEED" in os.environ:
        os.environ["COCOTB_RANDOM_SEED"] = str(2 * os.getpid() + 1)
    runner = get_runner("icarus")
    runner.build(sources=["counter.sv"], hdl_toplevel="counter", timescale=("1ns", "1ps"))
    results = str(Path("results.xml").resolve())
    runner.test("flaky_cocotb", "counter", results_xml=results)
