#include "harness.h"

#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <new>

namespace stallproof {
namespace {

// A design that prints on every edge would otherwise spend its time on the log.
constexpr std::size_t LOG_LIMIT = 1 << 20;
std::atomic<std::size_t> logged{0};

thread_local Harness* evaluating = nullptr;

// Verilator assumes that a fatal error does not return, so it unwinds to eval().
struct Unwind {};

struct Span {
    std::uint8_t* begin;
    std::size_t size;
};

}  // namespace

struct Harness::Private {
    std::vector<std::size_t> ports;
    std::vector<Span> state;
    std::string waveform, last_line, location, message, loaded;
    std::uint64_t ticks_per_unit = 1;
    Outcome outcome = Outcome::Quiet;
    bool in_initial_block = false, is_muted = false;
};

Harness::Harness(int seed, const char* waveform) : self{new Private} {
    evaluating = this;
    Verilated::threadContextp(&context);
    context.threads(1);  // or each context starts a thread pool
    context.randReset(seed == 0 ? 0 : 2);
    context.randSeed(seed == 0 ? 1 : seed);  // to Verilator, 0 means "pick one"
    context.commandArgs(0, static_cast<const char**>(nullptr));  // or $test$plusargs is fatal
    self->waveform = waveform;
    if (!self->waveform.empty()) {
        context.traceEverOn(true);
        vcd.reset(new VerilatedVcdC);
    }
}

Harness::~Harness() { evaluating = nullptr; }

Harness& Harness::current() { return *evaluating; }

void Harness::add_port(const void* value) {
    self->ports.push_back(reinterpret_cast<std::size_t>(value));
}

void Harness::add_state(void* begin, void* end) {
    auto* const first = static_cast<std::uint8_t*>(begin);
    self->state.push_back({first, static_cast<std::size_t>(static_cast<std::uint8_t*>(end) - first)});
}

void Harness::open_waveform() {
    for (int power = context.timeprecision(); power < context.timeunit(); ++power) {
        self->ticks_per_unit *= 10;
    }
    if (!vcd) return;
    // The design has set its timescale only since the waveform was made.
    vcd->set_time_resolution(context.timeprecisionString());
    vcd->open(self->waveform.c_str());
}

void Harness::close_waveform() {
    Verilated::threadContextp(&context);
    if (!vcd) return;
    // Viewers give the last values no width unless a later time follows.
    vcd->dump(context.time() + 5 * self->ticks_per_unit);
    vcd->close();
    vcd.reset();
}

Outcome Harness::eval(std::uint64_t time) {
    if (evaluating != this) {
        evaluating = this;
        Verilated::threadContextp(&context);
    }
    Private& p = *self;
    context.time(time * p.ticks_per_unit);
    p.outcome = Outcome::Quiet;
    p.last_line.clear();
    try {
        settle();
    } catch (const Unwind&) {
    }
    return p.outcome;
}

void Harness::dump() {
    if (vcd) vcd->dump(context.time());
}

void Harness::mute() { self->is_muted = true; }

bool Harness::heard(const char* text) {
    self->last_line = text;
    return !self->is_muted;
}

void Harness::raise(Outcome outcome, const char* file, int line, const char* message) {
    // The first complaint is the cause, but after a fatal one the model is of no more use.
    if (self->outcome != Outcome::Quiet && outcome != Outcome::Fatal) return;
    self->outcome = outcome;
    self->location = file && *file ? std::string{file} + ":" + std::to_string(line) : "";
    self->message = message ? message : self->last_line;
    self->in_initial_block = initial_depth > 0;
}

void Harness::loading(const std::string& file) {
    if (("\n" + self->loaded).find("\n" + file + "\n") == std::string::npos) {
        self->loaded += file + "\n";
    }
}

std::size_t Harness::port(std::size_t index) const { return self->ports[index]; }
const char* Harness::location() const { return self->location.c_str(); }
const char* Harness::message() const { return self->message.c_str(); }
bool Harness::in_initial_block() const { return self->in_initial_block; }
const char* Harness::loaded_files() const { return self->loaded.c_str(); }

std::size_t Harness::snapshot_size() const {
    std::size_t size = 0;
    for (const Span& span : self->state) size += span.size;
    return size;
}

void Harness::save(std::uint8_t* snapshot) const {
    for (const Span& span : self->state) {
        std::memcpy(snapshot, span.begin, span.size);
        snapshot += span.size;
    }
}

void Harness::load(const std::uint8_t* snapshot) {
    for (const Span& span : self->state) {
        std::memcpy(span.begin, snapshot, span.size);
        snapshot += span.size;
    }
}

void* allocate_zeroed(std::size_t size, std::size_t alignment) {
    // Whichever form `delete` will pair with.
    void* const memory = alignment > __STDCPP_DEFAULT_NEW_ALIGNMENT__
                             ? ::operator new(size, std::align_val_t{alignment})
                             : ::operator new(size);
    return std::memset(memory, 0, size);
}

int print(const char* format, ...) {
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    const int length = std::vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const bool is_shown = !evaluating || evaluating->heard(text);
    if (is_shown && logged < LOG_LIMIT) {
        logged += std::strlen(text);
        std::fputs(text, stdout);
        std::fflush(stdout);  // the next thing that the design does may be to crash
    }
    return length;
}

}  // namespace stallproof

using stallproof::Harness;
using stallproof::Outcome;

void vl_finish(const char* file, int line, const char*) {
    Harness::current().raise(Outcome::Finished, file, line, nullptr);
}

void vl_stop(const char* file, int line, const char*) {
    Harness::current().raise(Outcome::Stopped, file, line, nullptr);
}

void vl_fatal(const char* file, int line, const char*, const char* message) {
    Harness::current().raise(Outcome::Fatal, file, line, message);
    throw stallproof::Unwind{};
}
