// What every design is compiled against. Precompiled once for each toolchain.
#ifndef STALLPROOF_HARNESS_H
#define STALLPROOF_HARNESS_H

// Verilator's own handlers end the process; harness.cpp has ours.
#define VL_USER_FINISH
#define VL_USER_STOP
#define VL_USER_FATAL
#define VL_PRINTF stallproof::print
#define VL_TIME_CONTEXT

namespace stallproof {
int print(const char* format, ...) __attribute__((format(printf, 1, 2)));
}

#include "verilated.h"
#include "verilated_vcd_c.h"

#include "model.h"

namespace stallproof {

// The part of a model that is the same for every design. The generated adapter is the rest.
class Harness : public Model {
public:
    std::size_t port(std::size_t index) const final;
    Outcome eval(std::uint64_t time) final;
    void dump() final;
    void mute() final;
    const char* location() const final;
    const char* message() const final;
    bool in_initial_block() const final;
    const char* loaded_files() const final;
    std::size_t snapshot_size() const final;
    void save(std::uint8_t* snapshot) const final;
    void load(const std::uint8_t* snapshot) final;

    // The harness whose design this thread is evaluating.
    static Harness& current();
    // Returns whether the text is to be shown.
    bool heard(const char* text);
    void raise(Outcome outcome, const char* file, int line, const char* message);
    void loading(const std::string& file);
    int initial_depth = 0;

protected:
    // A seed of 0 powers every register up as 0. An empty `waveform` writes none.
    Harness(int seed, const char* waveform);
    ~Harness() override;

    virtual void settle() = 0;
    void add_port(const void* value);
    void add_state(void* begin, void* end);
    void open_waveform();
    // The waveform reads the design, so it must close before the design is destroyed.
    void close_waveform();

    VerilatedContext context;
    std::unique_ptr<VerilatedVcdC> vcd;

private:
    struct Private;
    std::unique_ptr<Private> self;
};

// Marks the extent of the design's initial blocks, where it checks its parameters.
struct InitialBlock {
    InitialBlock() { ++Harness::current().initial_depth; }
    ~InitialBlock() { --Harness::current().initial_depth; }
};

// Stands in for $readmem, whose files are inputs of the design.
template <typename... Rest>
void read_memory(bool hex, int bits, QData depth, int lsb, const std::string& file, Rest&&... rest) {
    Harness::current().loading(file);
    VL_READMEM_N(hex, bits, depth, lsb, file, std::forward<Rest>(rest)...);
}

// Memory for the design's state. It starts as zeros, so that a snapshot has no undefined padding.
void* allocate_zeroed(std::size_t size, std::size_t alignment);

}  // namespace stallproof

#endif
