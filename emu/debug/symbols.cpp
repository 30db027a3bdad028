#include "emu/debug/symbols.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "emu/debug/elf_file.h"
#include "emu/debug/text.h"

namespace glassbox::emu {

namespace {

constexpr u64 kLargestMap = 256 << 20;
// How far a symbol of unknown size is taken to reach.
constexpr u64 kLongestGuess = 64 << 10;

bool isElf(const File& file) {
    std::array<u8, 4> magic{};
    file.readAt(0, std::span{magic}.first(file.size() < magic.size() ? 0 : magic.size()));
    return magic == std::array<u8, 4>{0x7f, 'E', 'L', 'F'};
}

// Lines of "ADDRESS TYPE NAME", as nm and /proc/kallsyms have them too.
std::vector<Symbols::Symbol> readMap(const File& file) {
    if (file.size() > kLargestMap) {
        file.fail("neither ELF nor a System.map, which may have at most 256 MiB");
    }
    const std::vector<u8> bytes = file.contents();
    std::string_view text{reinterpret_cast<const char*>(bytes.data()), bytes.size()};
    std::vector<Symbols::Symbol> symbols;
    for (unsigned number = 1; !text.empty(); ++number) {
        const std::vector<std::string> words = split(takeLine(text), " \t");
        const bool isUndefined = words.size() == 2 && words[0].size() == 1;  // "U NAME"
        if (words.empty() || isUndefined) {
            continue;
        }
        const std::optional<u64> address = parseWhole<u64>(words[0], 16);
        if (!address || words.size() < 3 || words[1].size() != 1) {
            file.fail(
                fmt::format("line {}: expected an ELF file, or ADDRESS TYPE NAME as in System.map", number));
        }
        const std::string &type = words[1], &name = words[2];
        if (type != "A" && type != "a" && !name.starts_with('$')) {  // Arm's mapping symbols name no place.
            symbols.push_back({*address, 0, name});
        }
    }
    if (symbols.empty()) {
        file.fail("it has no symbols");
    }
    return symbols;
}

}  // namespace

Symbols::Symbols() = default;
Symbols::~Symbols() = default;

void Symbols::load(const std::string& path) {
    auto file = std::make_unique<File>("symbol file", path);
    if (isElf(*file)) {
        add(std::make_unique<ElfFile>(std::move(file)));
    } else {
        add(readMap(*file));
    }
}

void Symbols::loadIfElf(const std::string& path, const File& file) {
    if (isElf(file)) {
        add(std::make_unique<ElfFile>(std::make_unique<File>("symbol file", path, dup(file.descriptor()))));
    }
}

void Symbols::add(std::unique_ptr<ElfFile> file) {
    add(file->readSymbols());
    files_.push_back(std::move(file));
}

// Of the names for one address, the last is shown. A linker's markers, such as _stext, begin with
// underscores.
void Symbols::add(std::vector<Symbol> symbols) {
    for (Symbol& symbol : symbols) {
        std::ranges::replace_if(
            symbol.name, [](u8 letter) { return std::iscntrl(letter) != 0; }, '?');
        symbols_.push_back(std::move(symbol));
    }
    std::ranges::stable_sort(symbols_, {}, [](const Symbol& symbol) {
        return std::pair{symbol.address, ~symbol.name.find_first_not_of('_')};
    });
}

std::optional<u64> Symbols::addressOf(std::string_view name) const {
    const auto found = std::ranges::find(symbols_, name, &Symbol::name);
    return found == symbols_.end() ? std::nullopt : std::optional{found->address};
}

const Symbols::Symbol* Symbols::containing(u64 address) const {
    const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
    if (after == symbols_.begin()) {
        return nullptr;
    }
    const Symbol& found = after[-1];
    return address - found.address < (found.bytes != 0 ? found.bytes : kLongestGuess) ? &found : nullptr;
}

std::string Symbols::nameOf(u64 address) const {
    const Symbol* symbol = containing(address);
    if (symbol == nullptr) {
        return "";
    }
    return address == symbol->address ? symbol->name
                                      : fmt::format("{}+{:#x}", symbol->name, address - symbol->address);
}

template <typename Ask>
auto Symbols::firstAnswer(Ask ask) const {
    decltype(ask(*files_.front())) answer;
    for (auto file = files_.begin(); file != files_.end() && !answer; ++file) {
        answer = ask(**file);
    }
    return answer;
}

std::optional<bool> Symbols::isThumb(u64 address) const {
    return firstAnswer([&](const ElfFile& file) { return file.isThumb(address); });
}

std::optional<unsigned> Symbols::addressBits() const {
    return firstAnswer([](ElfFile& file) { return file.addressBits(); });
}

std::optional<SourceLine> Symbols::lineOf(u64 address) const {
    return firstAnswer([&](ElfFile& file) { return file.lineOf(address); });
}

std::optional<u64> Symbols::addressOf(const SourceLine& line) const {
    return firstAnswer([&](ElfFile& file) { return file.addressOf(line); });
}

std::optional<Symbols::Frame> Symbols::unwind(u64 address, const Frame& frame, const Stack& stack) const {
    return firstAnswer([&](ElfFile& file) { return file.unwind(address, frame, stack); });
}

}  // namespace glassbox::emu
