"""Sends random items through multiply_add.sv with cocotbext-axi on Icarus, under gaps and stalls."""

import random
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner
from cocotbext.axi import AxiStreamBus, AxiStreamSink, AxiStreamSource  # type: ignore[import-untyped]

ITEMS = 10_000


def pauses(seed: int) -> Iterator[bool]:
    dice = random.Random(seed)
    while True:
        yield dice.random() < 0.3


@cocotb.test()
async def items_are_multiplied(dut: Any) -> None:
    Clock(dut.clk, 10, "ns").start()
    ends = [
        end(AxiStreamBus.from_prefix(dut, prefix), dut.clk, dut.rst, byte_lanes=1)
        for end, prefix in [(AxiStreamSource, "s_axis"), (AxiStreamSink, "m_axis")]
    ]
    for seed, end in enumerate(ends):
        end.log.setLevel("WARNING")
        end.set_pause_generator(pauses(seed))
    for level in [1, 0]:
        dut.rst.value = level
        await ClockCycles(dut.clk, 4)

    start, dice = time.perf_counter(), random.Random(2)
    items = [dice.getrandbits(96) for _ in range(ITEMS)]
    await ends[0].send(items)
    for item in items:
        a, b, c = (item >> shift & 0xFFFF_FFFF for shift in [0, 32, 64])
        assert (await ends[1].recv()).tdata == [a * b + c]
    print(f"items each second: {ITEMS / (time.perf_counter() - start):.0f}")


def main() -> None:
    runner = get_runner("icarus")
    runner.build(sources=[sys.argv[1]], hdl_toplevel="multiply_add", timescale=("1ns", "1ps"))
    results = runner.test(Path(__file__).stem, "multiply_add", hdl_toplevel_lang="verilog")
    assert get_results(results) == (1, 0)


if __name__ == "__main__":
    main()
