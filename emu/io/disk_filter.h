#pragma once

#include <memory>

#include "emu/io/disk.h"

namespace glassbox::emu {

// A disk that passes on to another whatever it does not override. Only zero() is not passed on, so that its
// zeros go through the filter's own write().
class DiskFilter : public Disk {
public:
    explicit DiskFilter(std::shared_ptr<Disk> inner) : inner_(std::move(inner)) {}

    u64 size() const override { return inner_->size(); }
    bool isReadOnly() const override { return inner_->isReadOnly(); }
    bool read(u64 offset, std::span<u8> into) override { return inner_->read(offset, into); }
    bool write(u64 offset, std::span<const u8> bytes) override { return inner_->write(offset, bytes); }
    bool flush() override { return inner_->flush(); }
    u64 nextData(u64 offset) override { return inner_->nextData(offset); }

protected:
    Disk& inner() const { return *inner_; }

private:
    std::shared_ptr<Disk> inner_;
};

}  // namespace glassbox::emu
