"""The 1024-pattern sweep in cocotb on Icarus. With `build` it compiles the RTL first."""

import sys
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import RisingEdge
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

PAYLOAD = [0, 9, 255, 12]


@cocotb.test()
async def sweep(dut: Any) -> None:
    Clock(dut.clk, 10, "ns").start(start_high=False)
    edge = RisingEdge(dut.clk)
    deliveries = 0
    for pattern in range(1024):
        dut.rst.value, dut.in_valid.value, dut.out_ready.value = 1, 0, 0
        await edge
        dut.rst.value = 0
        sent = 0
        slot: int | None = None
        for number in range(20):
            offer, ready = sent < len(PAYLOAD), number >= 10 or bool(pattern >> number & 1)
            dut.in_valid.value, dut.out_ready.value = offer, ready
            dut.in_data.value = PAYLOAD[sent] if offer else 0x5A
            await edge
            room = slot is None or ready
            assert dut.out_valid.value == (slot is not None) and dut.in_ready.value == room
            assert slot is None or dut.out_data.value == slot
            deliveries += slot is not None and ready
            if room:
                slot = PAYLOAD[sent] if offer else None
                sent += offer
    assert deliveries == 4096


def main() -> None:
    runner = get_runner("icarus")
    if "build" in sys.argv:
        runner.build(
            sources=["elastic_buffer.sv"],
            hdl_toplevel="elastic_buffer",
            defines={"SYNTHESIS": 1},
            timescale=("1ns", "1ps"),
            always=True,
        )
    results = runner.test(
        Path(__file__).stem, "elastic_buffer", hdl_toplevel_lang="verilog", build_dir="sim_build"
    )
    assert get_results(results) == (1, 0)


if __name__ == "__main__":
    main()
