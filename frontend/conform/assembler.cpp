#include "frontend/conform/assembler.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "devices/boards/bare.h"
#include "emu/debug/text.h"
#include "emu/host/file.h"

namespace glassbox::conform {

namespace {

using devices::BareBoard;

struct Toolchain {
    std::string_view isa;
    const char* prefix;  // Of the programs' names. Debian's package is binutils-PREFIX.
    std::string_view preamble;
};

constexpr std::string_view kAarch32 =
    ".syntax unified; .arch armv8.2-a; .fpu crypto-neon-fp-armv8; .arch_extension crc; .arch_extension fp16";

constexpr std::array kToolchains{
    Toolchain{"x86-64", "x86_64-linux-gnu", ".code64"},
    Toolchain{"x86-32", "x86_64-linux-gnu", ".code32"},
    Toolchain{"x86-16", "x86_64-linux-gnu", ".code16"},
    Toolchain{"a64", "aarch64-linux-gnu", ".arch armv8.2-a+crypto+fp16"},
    Toolchain{"a32", "arm-linux-gnueabihf", ".arm"},
    Toolchain{"t32", "arm-linux-gnueabihf", ".thumb"},
};

// A case file is untrusted, and other directives could read the host's files or repeat without end.
constexpr auto kDirectives = std::to_array<std::string_view>({
    ".byte",
    ".short",
    ".hword",
    ".word",
    ".long",
    ".quad",
    ".inst",
    ".ltorg",
    ".balign",
    ".org",
    ".space",
    ".code16",
    ".code32",
    ".code64",
    ".arm",
    ".thumb",
    ".att_syntax",
    ".intel_syntax",
});

// Its arguments are a folder, the prefix and the address of the code. The limits are in blocks and in
// seconds.
constexpr const char* kScript = R"(cd "$1" && exec > errors 2>&1 && ulimit -f 4096 && ulimit -t 10 &&
"$2-as" -o case.o asm && "$2-ld" -Ttext="$3" -e "$3" -o case.elf case.o &&
"$2-objcopy" -O binary -j .text case.elf case.bin)";
constexpr int kCommandNotFound = 127;

bool isInName(char letter) { return std::isalnum(static_cast<u8>(letter)) != 0 || letter == '_'; }

// A dot within a word, as in b.eq or v0.8b, starts no directive.
void checkDirectives(std::string_view text) {
    for (std::size_t at = text.find('.'); at != std::string_view::npos; at = text.find('.', at + 1)) {
        const std::string_view rest = text.substr(at + 1);
        const std::string_view word =
            text.substr(at, 1 + (std::ranges::find_if_not(rest, isInName) - rest.begin()));
        const bool isWithinWord = at != 0 && isInName(text[at - 1]);
        if (!isWithinWord && word != "." && std::ranges::count(kDirectives, emu::lowerCase(word)) == 0) {
            throw emu::InputError(fmt::format(R"("asm" has the directive {}, and may have only {})",
                                              emu::quote(word), fmt::join(kDirectives, " ")));
        }
    }
    if (text.find_first_of("\"\\") != std::string_view::npos) {
        throw emu::InputError(R"("asm" may have no quotation mark or backslash)");
    }
}

class ScratchFolder {
public:
    ScratchFolder() : path_(std::filesystem::temp_directory_path() / "glassbox-XXXXXX") {
        if (mkdtemp(path_.data()) == nullptr) {
            throw std::system_error(errno, std::generic_category(), "cannot make a folder for the assembler");
        }
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    const std::string& path() const { return path_; }
    emu::File open(std::string_view name, emu::File::Mode mode) const {
        return {"assembler's file", fmt::format("{}/{}", path_, name), mode};
    }
    std::vector<u8> read(std::string_view name) const { return open(name, emu::File::Mode::Read).contents(); }

private:
    std::string path_;
};

int runScript(const ScratchFolder& folder, const Toolchain& toolchain, u64 origin) {
    const std::string address = fmt::format("{:#x}", origin);
    const std::array<const char*, 8> arguments{
        "sh", "-c", kScript, "sh", folder.path().c_str(), toolchain.prefix, address.c_str(), nullptr};
    pid_t child = 0;
    if (const int error =
            posix_spawnp(&child, "sh", nullptr, nullptr, const_cast<char**>(arguments.data()), environ);
        error != 0) {
        throw std::system_error(error, std::generic_category(), "cannot start the assembler");
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

// The assembler's first line only says that messages follow.
std::string firstComplaint(const ScratchFolder& folder) {
    const std::vector<u8> bytes = folder.read("errors");
    std::vector<std::string> lines = emu::split(std::string(bytes.begin(), bytes.end()), "\n");
    std::erase_if(lines, [](const std::string& line) { return line.ends_with(":"); });
    return lines.empty() ? "" : lines.front();
}

}  // namespace

// The length of the code follows the literals, as the last word of the output.
void assemble(Test& test) {
    checkDirectives(test.assembly);
    const Toolchain& toolchain = *std::ranges::find(kToolchains, test.isa, &Toolchain::isa);
    const bool isArm = !test.isa.starts_with("x86"), isAarch32 = isArm && test.isa != "a64";
    const std::string source =
        fmt::format("{}; {}; .Lfirst: {}\n.Llast: {}; .balign 4; .long .Llast - .Lfirst\n",
                    isAarch32 ? kAarch32 : "", toolchain.preamble, test.assembly, isArm ? ".ltorg" : "");
    const ScratchFolder folder;
    folder.open("asm", emu::File::Mode::Create).write(emu::asBytes(source));
    // In real mode, labels are offsets in CS.
    const int status = runScript(folder, toolchain, test.isa == "x86-16" ? 0 : BareBoard::kRamBase);
    if (status == kCommandNotFound) {
        throw emu::InputError(
            fmt::format(R"(a case with no "code" needs {0}-as, {0}-ld and {0}-objcopy)", toolchain.prefix));
    }
    if (status != 0) {
        throw emu::InputError(
            fmt::format(R"("asm" does not assemble: {})", emu::quote(firstComplaint(folder))));
    }
    std::vector<u8> bytes = folder.read("case.bin");
    u32 length = 0;
    if (bytes.size() >= sizeof length) {
        std::memcpy(&length, &bytes[bytes.size() - sizeof length], sizeof length);
        bytes.resize(bytes.size() - sizeof length);
    }
    if (length == 0 || length > bytes.size() || bytes.size() >= BareBoard::kRamBytes) {
        throw emu::InputError(fmt::format(R"("asm" must make from 1 to {} bytes)", BareBoard::kRamBytes - 1));
    }
    test.code.assign(bytes.begin(), bytes.begin() + length);
    if (isArm) {
        test.initial.ram.insert(test.initial.ram.begin(),
                                {BareBoard::kRamBase + length, {bytes.begin() + length, bytes.end()}});
    }
}

}  // namespace glassbox::conform
