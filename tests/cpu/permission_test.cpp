// Expected values are from the Arm ARM, "Memory access control" and "Alignment support".

#include "tests/cpu/paged_rig.h"

namespace glassbox::test {

using namespace page;

namespace {

constexpr u64 kCode = Rig::kCode;
constexpr u64 kData = Rig::kData;
constexpr u64 kPage = 0x0000'1234'5678'9000;

struct Rights {
    u64 leaf;
    u64 table;
    bool wxn;
    std::string_view el1;
    std::string_view el0;
};

// Tries an access to kPage, which holds a RET. Returns false on the permission fault that `esr` gives.
bool allows(emu::Engine engine, const Rights& rights, bool atEl0, std::string_view program, u64 esr) {
    PagedRig rig{engine, std::string{program} + "; brk #0"};
    rig.assemble(kData, "ret");
    rig.map(kPage, kData, rights.leaf);
    rig.flip(kPage, 1, rights.table);
    rig.setBits("sctlr_el1", rights.wxn ? 1 << 19 : 0);
    rig.x(0) = kPage;
    if (atEl0) {
        rig.enterEl0();
    }
    const Exception taken = rig.runToException();
    if (taken.esr == 0xf2000000) {
        return true;
    }
    CHECK(taken.esr == (atEl0 ? esr : esr | 1 << 26));
    CHECK(taken.far == kPage);
    return false;
}

}  // namespace

TEST_ON_EVERY_ENGINE("leaf and table bits give each level its rights") {
    const Rights rights = GENERATE(values<Rights>({
        {0, 0, false, "rwx", "--x"},
        {kUser, 0, false, "rw-", "rwx"},
        {kReadOnly, 0, false, "r-x", "--x"},
        {kUser | kReadOnly, 0, false, "r-x", "r-x"},
        {kUser | kReadOnly | kPxn, 0, false, "r--", "r-x"},
        {kUser | kReadOnly | kUxn, 0, false, "r-x", "r--"},
        {kUser, kTableNoUser, false, "rwx", "--x"},
        {kUser, kTableReadOnly, false, "r-x", "r-x"},
        {0, kTablePxn, false, "rw-", "--x"},
        {0, kTableUxn, false, "rwx", "---"},
        {0, 0, true, "rw-", "--x"},
        {kUser, 0, true, "rw-", "rw-"},
    }));
    const auto tried = [&](bool atEl0, std::string_view load, std::string_view store) {
        return std::string{allows(engine, rights, atEl0, load, 0x9200000f) ? 'r' : '-',
                           allows(engine, rights, atEl0, store, 0x9200004f) ? 'w' : '-',
                           allows(engine, rights, atEl0, "blr x0", 0x8200000f) ? 'x' : '-'};
    };
    CHECK(tried(false, "ldr x1, [x0]", "str x1, [x0]") == rights.el1);
    CHECK(tried(true, "ldr x1, [x0]", "str x1, [x0]") == rights.el0);
    CHECK(tried(false, "ldtr x1, [x0]", "sttr x1, [x0]").substr(0, 2) == rights.el0.substr(0, 2));
}

TEST_ON_EVERY_ENGINE("an atomic needs write permission, and reports a write only if it could have read") {
    PagedRig rig{engine, GENERATE("swp x1, x2, [x0]", "cas x0, x2, [x0]"), {12, 48}, "max"};
    rig.x(0) = kPage;
    CHECK(rig.runToException().esr == 0x96000004);
    rig.map(kPage, kData, kReadOnly);
    CHECK(rig.runToException().esr == 0x9600004f);
}

TEST_ON_EVERY_ENGINE("Device memory and SCTLR.A each demand alignment to the element") {
    const auto [program, offset, esr] = GENERATE(table<std::string, u64, u64>({
        {"ldr w1, [x0]", 4, 0},
        {"ldr w1, [x0]", 2, 0x96000021},
        {"stp x1, x2, [x0]", 8, 0},
        {"stp x1, x2, [x0]", 4, 0x96000061},
        {"ldr q0, [x0]", 8, 0x96000021},
        {"ld1 {v0.8h}, [x0]", 2, 0},
        {"st2 {v0.4s, v1.4s}, [x0]", 2, 0x96000061},
    }));
    const bool isDevice = GENERATE(false, true);
    PagedRig rig{engine, program};
    rig.set("cpacr_el1", 3 << 20);
    rig.map(kPage, kData);
    rig.x(0) = kPage + offset;
    rig.run();
    rig.flip(kPage, 3, isDevice ? kDevice : 0);
    rig.setBits("sctlr_el1", isDevice ? 0 : 0b10);
    if (esr == 0) {
        rig.run();
    } else {
        CHECK(rig.runToException() == Exception{esr, kCode, kPage + offset});
    }
}

TEST_ON_EVERY_ENGINE("DC ZVA zeroes the 64 bytes around its address") {
    PagedRig rig{engine, "dc zva, x0"};
    rig.map(kPage, kData);
    std::ranges::fill(rig.ram.modify(kData, 192), 0xff);
    rig.x(0) = kPage + 64 + 37;
    rig.run();
    for (u64 offset = 0; offset < 192; offset += 8) {
        CHECK(rig.peek(kData + offset) == (offset / 64 == 1 ? 0 : ~u64{0}));
    }
}

TEST_ON_EVERY_ENGINE("cache operations fault with the address as given") {
    const auto [program, bits, atEl0, esr] = GENERATE(table<std::string, u64, bool, u64>({
        {"dc zva, x5", kReadOnly, false, 0x9600004f},
        {"dc zva, x5", kDevice, false, 0x96000061},
        {"dc ivac, x5", kReadOnly, false, 0x9600014f},
        {"dc civac, x5", kReadOnly | kDevice, false, 0},
        {"dc cvau, x5", 0, true, 0x9200014f},
        {"ic ivau, x5", kUser | kReadOnly, true, 0},
        {"dc cvac, x5", u64{1} << 40, false, 0x96000143},
    }));
    PagedRig rig{engine, "add x5, x0, #37;" + program};
    rig.map(kPage, kData, bits);
    rig.setBits("sctlr_el1", 1 << 26);
    rig.x(0) = kPage;
    if (atEl0) {
        rig.enterEl0();
    }
    if (esr == 0) {
        rig.run();
    } else {
        CHECK(rig.runToException() == Exception{esr, kCode + 4, kPage + 37});
    }
}

}  // namespace glassbox::test
