#pragma once

#include "emu/machine/machine.h"

namespace glassbox::emu {

// Copies of all of RAM, which share the pages that they have in common.
class PageKeeper {
public:
    using Page = std::array<u8, ir::kPageSize>;
    using Copy = std::shared_ptr<const std::vector<std::shared_ptr<const Page>>>;  // Null for zeros.

    // If it `tracksWrites`, the first write to each page costs a little from now on. Otherwise it has to look
    // at all of RAM each time.
    PageKeeper(Machine& machine, bool tracksWrites);
    PageKeeper(const PageKeeper&) = delete;
    PageKeeper& operator=(const PageKeeper&) = delete;

    Copy take();
    void putBack(const Copy& copy);
    // RAM has room for only one tracker.
    void stopTracking();

private:
    void putBack(PageFrame frame, const Page* page);
    void forgetWrites();
    void suspectAll();

    Machine& machine_;
    Ram& ram_;
    Copy base_;  // What RAM holds, but for the written pages.
    std::vector<PageFrame> written_;
    bool isTracking_;
};

}  // namespace glassbox::emu
