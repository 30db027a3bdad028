// Glassbox as a library. It is installed as <glassbox/glassbox.h>, and described in docs/guide/library.md.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace glassbox {

// Bad flags, a bad file, an unknown register, memory that is not there, or a call at the wrong time.
class Error : public std::runtime_error {
public:
    using runtime_error::runtime_error;
};

enum class Isa { A64, A32, T32, X86_64, X86_32, X86_16 };
enum class Engine { Jit, Interpreter };

// Why a run has returned.
struct Stop {
    enum class Reason {
        Steps,      // It has taken as many as it was allowed.
        Address,    // It has come to the address given to runTo().
        Requested,  // A callback has called stop().
        Exception,  // A bare CPU has raised one that no hook has dealt with. The pc is at its instruction.
        Idle,       // The guest waits, and only input could wake it.
        PowerOff,
        Reset,  // The guest asks for one. To grant it, call reset().
        Exit,   // The guest has chosen an exit status.
        Crash,  // A triple fault, or an endless loop of exceptions.
        Breakpoint,
        Found,           // A search backwards has come to the write, and stands before its instruction.
        StartOfHistory,  // It can go no further back.
        EndOfRecording,
    };

    Reason reason = Reason::Steps;
    int exitStatus = 0;
    std::string text;  // What has happened, for people, where the reason alone does not say.
};

struct MemoryAccess {
    std::uint64_t pc = 0, address = 0;
    unsigned bytes = 0;
    bool isWrite = false;
    std::uint64_t value = 0;  // Its first eight bytes, little-endian.
};

struct Exception {
    enum class Kind { Fault, Interrupt, SystemCall };

    Kind kind = Kind::Fault;
    std::uint64_t pc = 0;
    std::uint64_t address = 0;  // Of the access that failed, if there was one.
    std::string name;           // Such as "#GP(0x28)".
};

// Any right includes the right to read.
enum class Rights : unsigned { None = 0, Read = 1, Write = 2, Execute = 4, All = 7 };
constexpr Rights operator|(Rights one, Rights other) {
    return static_cast<Rights>(static_cast<unsigned>(one) | static_cast<unsigned>(other));
}

// An address of code. What the symbols do not tell is empty.
struct Place {
    std::uint64_t address = 0;
    std::string function;
    std::string file;
    unsigned line = 0;
};

// A variable, or the result of an expression.
struct Variable {
    std::string name, type, text;
    std::optional<std::uint64_t> number;   // Of an integer, an enum or a pointer.
    std::optional<std::uint64_t> address;  // If it is in memory.
    std::uint64_t bytes = 0;
};

struct IrOp {
    std::string text;
    std::vector<std::uint8_t> value;  // Little-endian, and empty until it has been computed.
    bool isNext = false;
};

struct Image {
    unsigned width = 0, height = 0;
    std::vector<std::uint8_t> rgb;  // Three bytes a pixel, row by row from the top.
};

// A machine's state, in memory. Copies are cheap, and any thread may use them.
class Snapshot {
public:
    struct Contents;

private:
    friend class Machine;
    explicit Snapshot(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

    std::shared_ptr<const Contents> contents_;
};

// One thread at a time may use a machine. Machines share nothing.
class Machine {
public:
    enum class Hook : std::uint64_t {};
    enum class Breakpoint : unsigned {};
    enum class Accesses { Reads, Writes, Both };
    static constexpr std::uint64_t kNoLimit = UINT64_MAX;

    // A CPU with every feature, in user mode (real mode for X86_16), and zeroed RAM from address 0.
    static Machine bare(Isa isa, std::uint64_t ramBytes, Engine engine = Engine::Jit);
    // The same CPU with nothing mapped, and room to map so much. X86_16 has no paging, and cannot be one.
    static Machine empty(Isa isa, std::uint64_t mostBytes = 256 << 20, Engine engine = Engine::Jit);
    // A board, from the flags of `glassbox run`. The callback gets the output of its first serial port.
    static Machine board(const std::vector<std::string>& flags,
                         std::function<void(std::uint8_t)> onSerial = {});

    Machine(Machine&&) noexcept;
    Machine& operator=(Machine&&) noexcept;
    ~Machine();

    // Registers have the debugger's names, such as "x0", "eax" or "xmm1". Wide values are little-endian.
    std::uint64_t pc() const;
    void setPc(std::uint64_t address);
    std::uint64_t get(std::string_view name) const;
    void set(std::string_view name, std::uint64_t value);
    std::vector<std::uint8_t> getWide(std::string_view name) const;
    void setWide(std::string_view name, std::span<const std::uint8_t> value);

    // These ignore permissions and call no hook. Writing reaches RAM and ROM only, and all of it or none.
    void read(std::uint64_t address, std::span<std::uint8_t> into) const;
    void write(std::uint64_t address, std::span<const std::uint8_t> bytes);
    void readPhysical(std::uint64_t address, std::span<std::uint8_t> into) const;
    void writePhysical(std::uint64_t address, std::span<const std::uint8_t> bytes);

    // For an empty machine, in whole pages of 4 KiB. New memory holds zeros. Snapshots hold the mappings.
    void map(std::uint64_t address, std::uint64_t bytes, Rights rights = Rights::All);
    void protect(std::uint64_t address, std::uint64_t bytes, Rights rights);
    void unmap(std::uint64_t address, std::uint64_t bytes);

    // A step is an instruction, one iteration of a string instruction, or the delivery of an interrupt.
    Stop run(std::uint64_t mostSteps = kNoLimit);
    // Stops before the instruction at that address, unless it is the first.
    Stop runTo(std::uint64_t address, std::uint64_t mostSteps = kNoLimit);
    Stop step() { return run(1); }
    // For callbacks: the run returns before the next instruction.
    void stop();
    void reset();
    void sendSerial(std::string_view bytes);
    // As the monitor's sendkey takes them, such as "ctrl-alt-delete".
    void pressKeys(std::string_view keys);
    Image screenshot() const;
    std::uint64_t steps() const;
    std::uint64_t nanoseconds() const;  // Of virtual time.
    // A hash of the whole state, as --digest prints it.
    std::string digest() const;

    // Hooks are called between two steps, and may do anything but run the machine. Ranges include both ends.
    // Before each instruction in the range. A range of one address slows no other code.
    Hook onCode(std::uint64_t first, std::uint64_t last, std::function<void(std::uint64_t pc)> callback);
    // After each instruction that has touched the range of virtual addresses.
    Hook onMemory(std::uint64_t first, std::uint64_t last, Accesses accesses,
                  std::function<void(const MemoryAccess&)> callback);
    // On a board the guest's handler is about to run, whatever the answer. A bare CPU is back at the
    // instruction, and goes on from its pc if the answer is true.
    Hook onException(std::function<bool(const Exception&)> callback);
    // Before each block, which begins where a run starts and after each jump, branch, call, return or
    // exception. The code stays compiled, so this callback may only look at the machine, or stop() it.
    Hook onBlock(std::function<void(std::uint64_t pc)> callback);
    // Now and then in a long run or search, for example to look at the host's clock. In a search it
    // may only look at the machine, or stop() it.
    Hook onSlice(std::function<void()> callback);
    void remove(Hook hook);

    // Puts a device over whole pages of physical memory, or maps one into an empty machine. Its callbacks
    // come within an instruction, so they may call only stop(). Accesses are of 1 to 8 bytes.
    void addDevice(std::uint64_t address, std::uint64_t bytes,
                   std::function<std::uint64_t(std::uint64_t offset, unsigned bytes)> onRead,
                   std::function<void(std::uint64_t offset, unsigned bytes, std::uint64_t value)> onWrite);

    // It holds the disks, but no hook or breakpoint, and nothing of a device that was added.
    Snapshot snapshot();
    // Into any machine that was made with the same arguments, unless it has a disk that can be written. Such
    // a disk's image goes back too. It costs as much as has changed.
    void restore(const Snapshot& snapshot);
    // For a board: a file for --restore, and a file for --replay of the run since the latest snapshot() or
    // restore().
    void save(const std::string& path);
    void saveRecording(const std::string& path);

    // Names come from ELF files and System.maps. Expressions are the debugger's, and frame 0 is the
    // innermost.
    void loadSymbols(const std::string& path, std::optional<std::uint64_t> offset = {});
    std::uint64_t addressOf(std::string_view symbol) const;
    Place placeOf(std::uint64_t address) const;
    std::vector<Place> callStack() const;
    Variable evaluate(std::string_view expression, unsigned frame = 0) const;
    std::vector<Variable> arguments(unsigned frame = 0) const;
    std::vector<Variable> locals(unsigned frame = 0) const;

    // Stops a run before a function, FILE:LINE or an address, wherever the condition is empty or holds.
    Breakpoint breakAt(std::string_view place, std::string_view condition = {});
    // The same after an access to a variable, or to ADDRESS[,BYTES].
    Breakpoint watch(std::string_view what, Accesses accesses = Accesses::Writes,
                     std::string_view condition = {});
    void remove(Breakpoint breakpoint);

    // The IR of the instruction at pc, and one op of it. That returns whether the instruction has more.
    std::vector<IrOp> ir() const;
    bool stepOp();

    // From now on the machine can go back as far as here, or to a later restore(), while so many bytes
    // suffice. Going back calls no hook. A change to the machine in its past forgets what came after.
    void keepHistory(std::uint64_t mostBytes = 1 << 30);
    Stop stepBack();
    Stop stepOpBack();
    Stop runBack();  // To the latest breakpoint.
    Stop goTo(std::uint64_t step);
    // Of a register, a variable or ADDRESS[,BYTES].
    Stop goToLastWrite(std::string_view what);
    Stop goToLastChange(std::string_view what);

    // Carries out a command of the monitor, and returns its answer. The machine then stands still.
    std::string command(std::string_view line);

    class Core;

private:
    explicit Machine(std::unique_ptr<Core> core);

    std::unique_ptr<Core> core_;
};

// The IR of that code, as `glassbox ir lift` prints it.
std::string lift(Isa isa, std::span<const std::uint8_t> code);

}  // namespace glassbox
