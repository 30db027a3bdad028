#pragma once

#include "emu/machine/machine.h"

namespace glassbox::api {

// Copies of all of RAM, which share the pages that they have in common.
class PageKeeper {
public:
    using Page = std::array<u8, ir::kPageSize>;
    using Copy = std::shared_ptr<const std::vector<std::shared_ptr<const Page>>>;  // Null for zeros.

    // From now on, the first write to each page costs a little.
    explicit PageKeeper(emu::Machine& machine);
    PageKeeper(const PageKeeper&) = delete;
    PageKeeper& operator=(const PageKeeper&) = delete;

    Copy take();
    void putBack(const Copy& copy);

private:
    void putBack(emu::PageFrame frame, const Page* page);
    void forgetWrites();

    emu::Machine& machine_;
    emu::Ram& ram_;
    Copy base_;  // What RAM holds, but for the written pages.
    std::vector<emu::PageFrame> written_;
};

}  // namespace glassbox::api
