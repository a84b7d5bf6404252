// The sweep as an engineer would write it by hand: one thread, a reset before each pattern, and a
// single-slot model compared on every edge.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "Velastic_buffer.h"

int main(int argc, char** argv) {
    const int stall_edges = argc > 1 ? std::atoi(argv[1]) : 10;
    const std::uint8_t payload[] = {0, 9, 255, 12};
    VerilatedContext context;
    context.threads(1);
    Velastic_buffer dut{&context};
    const auto clock = [&dut](bool level) {
        dut.clk = level;
        dut.eval();
    };

    long failed = 0, deliveries = 0;
    for (std::uint32_t pattern = 0; pattern < 1U << stall_edges; ++pattern) {
        dut.rst = 1;
        dut.in_valid = dut.out_ready = 0;
        clock(false);
        clock(true);
        dut.rst = 0;

        int sent = 0;
        bool full = false, ok = true;
        std::uint8_t slot = 0;
        for (int edge = 0; edge < stall_edges + 10; ++edge) {
            const bool offer = sent < 4, ready = edge >= stall_edges || (pattern >> edge & 1);
            dut.in_valid = offer;
            dut.in_data = offer ? payload[sent] : 0x5a;
            dut.out_ready = ready;
            clock(false);
            const bool room = !full || ready;
            ok &= dut.out_valid == full && dut.in_ready == room && (!full || dut.out_data == slot);
            deliveries += full && ready;
            if (room && (full = offer)) slot = payload[sent++];
            clock(true);
        }
        failed += !ok || full || sent != 4;
    }
    std::printf("%ld failed, %ld deliveries\n", failed, deliveries);
    return failed != 0;
}
