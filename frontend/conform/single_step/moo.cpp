// MOO: little-endian chunks, each with a tag of four characters and a 32-bit length.

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "emu/debug/text.h"
#include "frontend/conform/single_step/record.h"

namespace glassbox::conform::single_step {
namespace {

constexpr std::size_t kHeaderBytes = 8;
constexpr u32 kMaxChunkBytes = 16 << 20;

// In the order of the bits that say which are present. The 386's CR0, CR3, DR6 and DR7 are ignored.
constexpr std::array kNarrowRegisters{Ax, Bx, Cx, Dx, Cs, Ss, Ds, Es, Sp, Bp, Si, Di, Ip, Flags};
constexpr std::array kWideRegisters{Ignored, Ignored, Ax, Bx, Cx, Dx, Si, Di,    Bp,      Sp,
                                    Cs,      Ds,      Es, Fs, Gs, Ss, Ip, Flags, Ignored, Ignored};

constexpr std::array<std::pair<std::string_view, Chip>, 8> kChips{{{"8086", Chip::I8086},
                                                                   {"8088", Chip::I8086},
                                                                   {"86", Chip::I8086},
                                                                   {"88", Chip::I8086},
                                                                   {"C286", Chip::I80286},
                                                                   {"286", Chip::I80286},
                                                                   {"386E", Chip::I80386},
                                                                   {"386", Chip::I80386}}};

// The payload of a chunk. It throws InputError with the cause alone.
class Payload {
public:
    Payload(std::string_view tag, std::string_view bytes) : tag_(tag), bytes_(bytes) {}

    bool is(std::string_view tag) const { return tag_ == tag; }
    bool isEmpty() const { return bytes_.empty(); }
    std::string_view rest() { return take(bytes_.size()); }
    std::string_view take(std::size_t count) {
        if (count > bytes_.size()) {
            throw emu::InputError(fmt::format("a {} chunk is too short for what it holds", emu::quote(tag_)));
        }
        return std::exchange(bytes_, bytes_.substr(count)).substr(0, count);
    }
    u32 number(unsigned bytes = sizeof(u32)) {
        u32 value = 0;
        std::memcpy(&value, take(bytes).data(), bytes);
        return value;
    }
    std::string_view counted() { return take(number()); }
    Payload chunk() {
        const std::string_view tag = take(4);
        return {tag, counted()};
    }

private:
    std::string_view tag_, bytes_;
};

void readRegisters(Payload chunk, Registers& registers) {
    const bool isWide = chunk.is("RG32") || chunk.is("RM32");
    const unsigned bytes = isWide ? 4 : 2;
    const auto order = isWide ? std::span<const Register>{kWideRegisters} : kNarrowRegisters;
    const u32 present = chunk.number(bytes);
    if (present >> order.size() != 0) {
        throw emu::InputError(fmt::format("unknown register in the presence mask {:#x}", present));
    }
    for (unsigned bit = 0; bit < order.size(); ++bit) {
        if (bitSet(present, bit)) {
            registers[order[bit]] = chunk.number(bytes);
        }
    }
}

bool isMask(const Payload& chunk) { return chunk.is("RMSK") || chunk.is("RM32"); }

void readMasks(const Payload& chunk, Registers& masks) {
    Registers more;
    readRegisters(chunk, more);
    for (unsigned id = 0; id < masks.size(); ++id) {
        masks[id] = masks[id].value_or(UINT32_MAX) & more[id].value_or(UINT32_MAX);
    }
}

void readState(Payload chunks, RecordState& state, Registers& masks) {
    while (!chunks.isEmpty()) {
        Payload chunk = chunks.chunk();
        if (chunk.is("REGS") || chunk.is("RG32")) {
            readRegisters(chunk, state.registers);
        } else if (isMask(chunk)) {
            readMasks(chunk, masks);
        } else if (chunk.is("RAM ")) {
            for (u32 count = chunk.number(); count > 0; --count) {
                const u32 address = chunk.number();
                state.ram[address] = chunk.number(1);
            }
        }
    }
}

Record readTest(Payload chunks, Record record) {
    chunks.number();  // Its index, which means nothing in some sets.
    bool hasFinal = false;
    while (!chunks.isEmpty()) {
        Payload chunk = chunks.chunk();
        if (chunk.is("NAME")) {
            record.name = chunk.counted();
        } else if (chunk.is("BYTS")) {
            const std::string_view bytes = chunk.counted();
            record.bytes.assign(bytes.begin(), bytes.end());
        } else if (chunk.is("INIT")) {
            readState(chunk, record.initial, record.masks);
        } else if (chunk.is("FINA")) {
            readState(chunk, record.changed, record.masks);
            hasFinal = true;
        } else if (chunk.is("EXCP")) {
            record.vector = chunk.number(1);
        } else if (chunk.is("HASH")) {
            const std::string_view hash = chunk.rest();
            record.hash = fmt::format("{:02x}", fmt::join(std::vector<u8>(hash.begin(), hash.end()), ""));
        }
    }
    if (!hasFinal) {
        throw emu::InputError("the test has no final state");
    }
    record.requireComplete();
    return record;
}

class MooReader final : public RecordReader {
public:
    explicit MooReader(Input& input) : input_(input) {}

    std::optional<Record> next() override {
        for (;;) {
            const u64 start = input_.offset();
            try {
                if (start != 0 && input_.peek().empty()) {
                    requireAllTests();
                    return std::nullopt;
                }
                if (std::optional<Record> record = readChunk()) {
                    return record;
                }
            } catch (const emu::InputError& cause) {
                input_.failAt("offset", start, cause.what());
            }
        }
    }

private:
    std::string_view peekWhole(std::size_t bytes) {
        const std::string_view text = input_.peek(bytes);
        if (text.size() < bytes) {
            throw emu::InputError(
                fmt::format("truncated: a chunk needs {} bytes, and {} are left", bytes, text.size()));
        }
        return text.substr(0, bytes);
    }

    std::optional<Record> readChunk() {
        const bool isFirst = input_.offset() == 0;
        if (isFirst && !input_.peek(4).starts_with("MOO ")) {
            throw emu::InputError("not a MOO file");
        }
        const u32 length = Payload{"", peekWhole(kHeaderBytes).substr(4)}.number();
        if (length > kMaxChunkBytes) {
            throw emu::InputError(
                fmt::format("a chunk is longer than the limit of {} MiB", kMaxChunkBytes >> 20));
        }
        Payload chunk = Payload{"", peekWhole(kHeaderBytes + length)}.chunk();
        input_.skip(kHeaderBytes + length);
        if (isFirst) {
            readHeader(chunk);
        } else if (chunk.is("TEST")) {
            ++found_;
            return readTest(chunk, common_);
        } else if (isMask(chunk)) {
            readMasks(chunk, common_.masks);
        } else if (chunk.is("META")) {
            constexpr unsigned kModeOffset = 27;
            chunk.take(kModeOffset);
            common_.isRealMode = chunk.number(1) == 0;
        }
        return std::nullopt;
    }

    void readHeader(Payload chunk) {
        if (const u32 version = chunk.number(1); version != 1) {
            throw emu::InputError(fmt::format("MOO version {} is not supported", version));
        }
        chunk.take(3);
        promised_ = chunk.number();
        const std::string_view name = emu::trimmed(chunk.take(4));
        const auto* found = std::ranges::find(kChips, name, [](const auto& entry) { return entry.first; });
        if (found == kChips.end()) {
            throw emu::InputError(
                fmt::format("the CPU {} is not an 8086, 8088, 80286 or 80386", emu::quote(name)));
        }
        common_.chip = found->second;
    }

    void requireAllTests() const {
        if (found_ != promised_) {
            throw emu::InputError(fmt::format("{}the header counts {} tests, and the file has {}",
                                              found_ < promised_ ? "truncated: " : "", promised_, found_));
        }
    }

    Input& input_;
    Record common_;  // What holds for every test.
    u64 promised_ = 0, found_ = 0;
};

}  // namespace

std::unique_ptr<RecordReader> readMoo(Input& input) { return std::make_unique<MooReader>(input); }

}  // namespace glassbox::conform::single_step
