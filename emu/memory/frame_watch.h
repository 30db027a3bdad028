#pragma once

#include "emu/memory/frame_map.h"

namespace glassbox::emu {

// What an operation has done to the caches. Once they are disturbed, any host address or code that was taken
// from them earlier may be stale.
enum class [[nodiscard]] CacheEffect : bool{None, Disturbed};

// A cache of things derived from the contents of RAM. Stores to a frame that it watches take the slow path.
// Ranges are [begin, end) within the frame.
class FrameWatch {
public:
    virtual ~FrameWatch() = default;

    virtual bool watches(PageFrame frame) const = 0;
    // Whether noteWrite() with these arguments would drop anything.
    virtual bool isDisturbedBy(PageFrame frame, unsigned begin, unsigned end) const = 0;
    // Comes before the write. Drops what was derived from those bytes, and perhaps more.
    virtual void noteWrite(PageFrame frame, unsigned begin, unsigned end) = 0;
};

class CodeWatch : public FrameWatch {
public:
    // As noteWrite(), if the frame is watched and that would drop nothing. Otherwise it only returns false.
    virtual bool noteHarmlessWrite(PageFrame frame, unsigned begin, unsigned end) = 0;
};

}  // namespace glassbox::emu
