// The values are those of the IBM PS/2 Hardware Interface Technical Reference.

#include <set>

#include "devices/ps2/i8042.h"
#include "emu/io/keys.h"
#include "tests/devices/pc_bench.h"

namespace glassbox::test {

namespace {

using namespace devices;

struct Ps2Bench : Bench {
    Probe mouseIrq, a20;
    bool wasReset = false;
    I8042 controller;

    explicit Ps2Bench(u32 revision = 3)
        : controller{
              inputs, {irq.line(), mouseIrq.line(), a20.line(), [this] { wasReset = true; }}, revision} {
        controller.reset();
    }
    Bytes drain() {
        Bytes bytes;
        while (bitSet(controller.read(4, 1), 0)) {
            bytes.le(1, controller.read(0, 1));
        }
        return bytes;
    }
    Bytes command(u8 code, std::initializer_list<u8> parameter = {}) {
        controller.write(4, 1, code);
        writeBytes(controller, 0, parameter);
        return drain();
    }
    // These two return all the answers.
    Bytes tellKeyboard(auto... bytes) {
        Bytes answers;
        ((controller.write(0, 1, bytes), answers.add(drain())), ...);
        return answers;
    }
    Bytes tellMouse(auto... bytes) {
        Bytes answers;
        (answers.add(command(0xd4, {static_cast<u8>(bytes)})), ...);
        return answers;
    }
    // By name. One with a minus before it goes up.
    Bytes type(std::initializer_list<std::string_view> strokes) {
        std::vector<emu::Key> keys{emu::kKeys.begin(), emu::kKeys.end()};
        keys.insert(keys.end(), emu::kModifierKeys.begin(), emu::kModifierKeys.end());
        for (const std::string_view stroke : strokes) {
            const bool isDown = stroke[0] != '-';
            const auto key = std::ranges::find(keys, stroke.substr(isDown ? 0 : 1), &emu::Key::name);
            inputs.push(emu::channel::kKeyboard, key->bytes(isDown));
        }
        return drain();
    }
};

TEST_CASE_METHOD(Ps2Bench, "an 8042 tests itself, opens A20 and resets the machine") {
    CHECK(command(0xaa) == Bytes{0x55});
    command(0xd1, {0xdf});
    CHECK(a20.level);
    command(0xff);
    CHECK_FALSE(wasReset);
    command(0xfe);
    CHECK(wasReset);
}

TEST_CASE_METHOD(Ps2Bench, "keys arrive in set 2, or in set 1 if the 8042 translates") {
    const Bytes keys{0x1c, 0xf0, 0x1c, 0xe0, 0x75};  // A down and up, then cursor up.
    CHECK(tellKeyboard(0xff) == Bytes{0xfa, 0xaa});
    CHECK(tellKeyboard(0x01) == Bytes{0xfe});
    inputs.push(emu::channel::kKeyboard, keys);
    CHECK(irq.level);
    CHECK(drain() == keys);
    command(0x60, {0x51});
    inputs.push(emu::channel::kKeyboard, keys);
    CHECK(drain().empty());
    CHECK(command(0xae) == Bytes{0x1e, 0x9e, 0xe0, 0x48});
    CHECK(tellKeyboard(0xf2) == Bytes{0xfa, 0xab, 0x41});
}

TEST_CASE_METHOD(Ps2Bench, "a mouse reports movement, and its wheel after the knock") {
    CHECK(command(0xd4, {0xff}) == Bytes{0xfa, 0xaa, 0});
    command(0xd4, {0xf4});
    inputs.push(emu::channel::kMouse, Bytes{1, 0xfb, 3, 1});
    CHECK(mouseIrq.level);
    CHECK(bitSet(controller.read(4, 1), 5));
    CHECK(drain() == Bytes{0x19, 0xfb, 3});
    for (const u8 byte : {0xf3, 200, 0xf3, 100, 0xf3, 80}) {
        command(0xd4, {byte});
    }
    CHECK(command(0xd4, {0xf2}) == Bytes{0xfa, 3});
    inputs.push(emu::channel::kMouse, Bytes{0, 0, 0, 0xff});
    CHECK(drain() == Bytes{0x08, 0, 0, 0xff});
}

TEST_CASE_METHOD(Ps2Bench, "an 8042 has no password, and shows its input port until the next command") {
    CHECK(command(0xa4) == Bytes{0xf1});
    const u8 port = command(0xc0).at(0);
    command(0xc1);
    CHECK(controller.read(4, 1) >> 4 == port % 16);
    command(0xc2);
    CHECK(controller.read(4, 1) >> 4 == port / 16);
    command(0xae);
    CHECK(controller.read(4, 1) >> 4 == 1);
}

TEST_CASE_METHOD(Ps2Bench,
                 "a keyboard obeys a command in place of a parameter, and asks again for a bad one") {
    CHECK(tellKeyboard(GENERATE(0xed, 0xf0, 0xf3, 0xfb), 0xf2) == Bytes{0xfa, 0xfa, 0xab, 0x83});
    CHECK(tellKeyboard(0xf0, 4, 3) == Bytes{0xfa, 0xfe, 0xfa});
    CHECK(tellKeyboard(0xf0, 0xfe, 0) == Bytes{0xfa, 0xfa, 0xfa, 3});
    CHECK(tellKeyboard(0xef, 0xfe) == Bytes{0xfe, 3});
}

TEST_CASE_METHOD(Ps2Bench, "the rest of a stroke waits for a disabled port, and outlasts a command") {
    inputs.push(emu::channel::kKeyboard, Bytes{0xe0, 0xf0, 0x75});
    CHECK(command(0xad) == Bytes{0xe0});
    CHECK(tellKeyboard(0xee) == Bytes{0xee, 0xf0, 0x75});
}

TEST_CASE_METHOD(Ps2Bench, "Pause and Print Screen send other codes with Ctrl and Alt") {
    CHECK(type({"pause", "-pause"}) == Bytes{0xe1, 0x14, 0x77, 0xe1, 0xf0, 0x14, 0xf0, 0x77});
    CHECK(type({"print", "-print"}) == Bytes{0xe0, 0x12, 0xe0, 0x7c, 0xe0, 0xf0, 0x7c, 0xe0, 0xf0, 0x12});
    tellKeyboard(0xf0, 1);
    CHECK(type({"ctrl", "pause", "print", "-ctrl"}) == Bytes{0x1d, 0xe0, 0x46, 0xe0, 0xc6, 0xe0, 0x37, 0x9d});
    CHECK(type({"alt", "print", "-print", "-alt"}) == Bytes{0x38, 0x54, 0xd4, 0xb8});
}

TEST_CASE_METHOD(Ps2Bench,
                 "in set 3 a key has one code, and a type that says whether it repeats and breaks") {
    const auto holdEsc = [this] { return type({"esc", "esc", "-esc"}); };
    tellKeyboard(0xf0, 3);
    CHECK(type({"a", "a", "-a", "ctrl", "ctrl", "-ctrl", "pause"}) ==
          Bytes{0x1c, 0x1c, 0x11, 0xf0, 0x11, 0x62});
    for (const auto& [code, sent] : {std::pair{0xf7, Bytes{8, 8}},
                                     {0xf8, {8, 0xf0, 8}},
                                     {0xf9, {8}},
                                     {0xfa, {8, 8, 0xf0, 8}},
                                     {0xf6, {8}}}) {
        CHECK(tellKeyboard(code) == Bytes{0xfa});
        CHECK(holdEsc() == sent);
    }
    CHECK(tellKeyboard(0xfc, 0x1c, 0x08, 0xf4) == Bytes(4, 0xfa));
    CHECK(holdEsc() == Bytes{8, 0xf0, 8});

    std::set<u16> keys;
    std::set<u8> codes;
    for (const std::span<const emu::Key> table :
         {std::span<const emu::Key>{emu::kKeys}, {emu::kModifierKeys}}) {
        for (const emu::Key& key : table) {
            keys.insert(key.code);
            codes.insert(type({key.name}).at(0));
        }
    }
    CHECK(codes.size() == keys.size());
}

TEST_CASE_METHOD(Ps2Bench, "a mouse resends a whole packet, and gives up after two bad bytes") {
    CHECK(tellMouse(0xe9, 0xfe) == Bytes{0xfa, 0, 2, 100, 0, 2, 100});
    CHECK(tellMouse(0xe8, 4, 3) == Bytes{0xfa, 0xfe, 0xfa});
    CHECK(tellMouse(0xf3, 7, 7, 0xe9) == Bytes{0xfa, 0xfe, 0xfc, 0xfa, 0, 3, 100});
    CHECK(tellMouse(0xe1, 0xe1, 0xe1) == Bytes{0xfe, 0xfc, 0xfe});
}

TEST_CASE_METHOD(Ps2Bench, "in wrap mode a mouse echoes all but two commands") {
    CHECK(tellMouse(0xf4, 0xee, 0x5a, 0xf2, 0xfe) == Bytes{0xfa, 0xfa, 0x5a, 0xf2, 0xfe});
    CHECK(tellMouse(0xec, 0xe9) == Bytes{0xfa, 0xfa, 0, 2, 100});
    CHECK(tellMouse(0xee, 0xff, 0xf2) == Bytes{0xfa, 0xfa, 0xaa, 0, 0xfa, 0});
}

TEST_CASE_METHOD(Ps2Bench, "a mouse that does not report adds its movement up, unscaled, until it is read") {
    tellMouse(0xe7, GENERATE(0xf0, 0xf5));
    inputs.push(emu::channel::kMouse, Bytes{0, 100, 0xff, 0, 0, 100, 0xff, 0, 1, 100, 0xfe, 0});
    CHECK(tellMouse(0xeb) == Bytes{0xfa, 0x69, 0xff, 0xfc});
    inputs.push(emu::channel::kMouse, Bytes{2, 5, 5, 0});
    CHECK(tellMouse(0xe9).at(1) % 8 == 1);
    CHECK(tellMouse(0xeb) == Bytes{0xfa, 0x0a, 0, 0});
}

TEST_CASE_METHOD(Ps2Bench, "after the second knock a mouse's wheel has four bits") {
    CHECK(tellMouse(0xf3, 200, 0xf3, 200, 0xf3, 80, 0xf4, 0xf2).back() == 4);
    inputs.push(emu::channel::kMouse, Bytes{0, 0, 0, 0xff});
    CHECK(drain() == Bytes{0x08, 0, 0, 0x0f});
}

TEST_CASE("the keyboard and the mouse of an old board answer as they did") {
    Ps2Bench old{2};
    CHECK(old.tellKeyboard(0xf0, 3, 0xf0, 0, 0xf8) == Bytes{0xfa, 0xfa, 0xfa, 0xfa, 2, 0xfe});
    CHECK(old.tellMouse(0xf3, 200, 0xf3, 200, 0xf3, 80, 0xf2).back() == 0);
    CHECK(old.tellMouse(0xf3, 7, 0xee, 0xee) == Bytes{0xfa, 0xfa, 0xfe, 0xfe});
}

}  // namespace

}  // namespace glassbox::test
