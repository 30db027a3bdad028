#include "frontend/commands/key_names.h"

#include <fmt/core.h>

#include <algorithm>

#include "devices/ps2/linux_keys.h"
#include "devices/ps2/scan_codes.h"
#include "emu/base/input_error.h"
#include "frontend/base/flags.h"

namespace glassbox::frontend {

namespace {

constexpr u8 kHasPrefix = 0x80, kPauseNumber = 0xc6;

const emu::Key* findKey(const auto& matches) {
    for (const std::span<const emu::Key> table :
         {std::span<const emu::Key>{emu::kKeys}, {emu::kModifierKeys}}) {
        if (const auto found = std::ranges::find_if(table, matches); found != table.end()) {
            return &*found;
        }
    }
    return nullptr;
}

u64 numberOf(const emu::Key& key) {
    if (key.code == 0) {
        return kPauseNumber;
    }
    const u8 code = devices::ScanCodeTranslator{}.translate(static_cast<u8>(key.code)).value_or(0);
    return key.code > UINT8_MAX ? code | kHasPrefix : code;
}

}  // namespace

const emu::Key& keyNamed(std::string_view name) {
    std::vector<std::string> others;
    const emu::Key* found =
        findKey([&](const emu::Key& key) { return others.emplace_back(key.name) == name; });
    if (found == nullptr) {
        throw emu::InputError(
            fmt::format("there is no key {}{}", emu::quote(name), suggestion(name, others)));
    }
    return *found;
}

const emu::Key& keyNumbered(u64 number) {
    const emu::Key* found = findKey([&](const emu::Key& key) { return numberOf(key) == number; });
    return found != nullptr ? *found
                            : throw emu::InputError(fmt::format("no key has the number {:#x}", number));
}

const emu::Key& keyOfLinux(u64 code) {
    if (const auto* extended = std::ranges::find(devices::kExtendedKeys, code, &std::pair<u8, u16>::second);
        extended != devices::kExtendedKeys.end()) {
        return keyNumbered(extended->first | kHasPrefix);
    }
    return code == KEY_PAUSE ? keyNumbered(kPauseNumber) : keyNumbered(code <= KEY_F12 ? code : 0);
}

}  // namespace glassbox::frontend
