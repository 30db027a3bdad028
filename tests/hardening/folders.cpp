// Target: what a guest writes to the FAT volume of a folder.

#include "emu/debug/text.h"
#include "emu/host/fat/builder.h"
#include "emu/host/fat/write_back.h"
#include "tests/hardening/target.h"

namespace glassbox::hardening {

namespace {

namespace fs = std::filesystem;
using namespace emu::fat;

// It is laid out afresh for each input, beside a file that only a symbolic link leads to.
void makeFolder() {
    fs::remove_all("fat");
    fs::create_directories("fat/folder/A directory/deep");
    save("fat/outside", emu::asBytes("kept"));
    save("fat/folder/A long name.text", Bytes(1500, 'a'));
    save("fat/folder/A directory/deep/B", Bytes(10, 'b'));
    fs::create_symlink("../outside", "fat/folder/LINK");
    fs::create_symlink("..", "fat/folder/UP");
}

void writeToVolume(Dice& dice) {
    constexpr std::array kNames{"fat:floppy:12:", "fat:floppy:16:", "fat:32:"};
    constexpr std::array<std::string_view, 4> kWords{"LINK       ", "UP         ", "..         ", "\xe5"};
    makeFolder();
    Volume volume{Layout::of(FolderName::parse(dice.choose(kNames)).value_or(FolderName{}))};
    buildVolume(volume, "fat/folder", [](std::string_view) {});
    WriteBack writeBack{volume, "fat/folder"};
    const Layout& layout = volume.layout();
    for (unsigned round = 0; round < 8 && !dice.isEmpty(); ++round) {
        const std::array places{layout.fatOffset(0), layout.rootOffset(),
                                layout.offsetOf(2 + dice.number(1) % 8)};
        const u64 place = dice.choose(places), choice = dice.number(1), offset = place + dice.number(1);
        const bool isName = choice % 4 == 0;
        const std::span bytes = isName ? emu::asBytes(dice.choose(kWords)) : dice.take(choice / 64 + 1);
        const u64 start = isName ? offset - offset % entry::kBytes : offset;
        writeBack.noteWrite(start, bytes.size());
        writeAt(volume.file(), start, bytes);
        writeBack.run();
    }
    if (load("fat/outside") != Bytes{}.text("kept") ||
        std::distance(fs::directory_iterator("fat"), {}) != 2) {
        throw std::logic_error("the guest has reached outside its folder");
    }
}

constexpr std::array kTargets{Target{"fat", writeToVolume, randomSeeds}};

}  // namespace

std::span<const Target> folderTargets() { return kTargets; }

}  // namespace glassbox::hardening
