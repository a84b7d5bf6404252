// The one interface between Rust and any compiled design.
#ifndef STALLPROOF_MODEL_H
#define STALLPROOF_MODEL_H

#include <cstddef>
#include <cstdint>

namespace stallproof {

// What the design did during an evaluation. Mirrored in bridge.rs.
enum class Outcome : std::uint8_t { Quiet, Stopped, Finished, Fatal };

class Model {
public:
    virtual ~Model() = default;

    // The address of a port's value, by its index in the manifest.
    virtual std::size_t port(std::size_t index) const = 0;

    // Lets logic settle at `time`, in the design's own time units.
    virtual Outcome eval(std::uint64_t time) = 0;

    // Adds the present instant to the waveform, if there is one. Each instant once at most.
    virtual void dump() = 0;
    virtual void mute() = 0;

    // These describe the last outcome that was not Quiet.
    virtual const char* location() const = 0;
    virtual const char* message() const = 0;
    virtual bool in_initial_block() const = 0;

    // The files given to $readmem so far, one a line.
    virtual const char* loaded_files() const = 0;

    // A snapshot holds no pointers, so any instance of the design can load it.
    virtual std::size_t snapshot_size() const = 0;
    virtual void save(std::uint8_t* snapshot) const = 0;
    virtual void load(const std::uint8_t* snapshot) = 0;
};

}  // namespace stallproof

#endif
