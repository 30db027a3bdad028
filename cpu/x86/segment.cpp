#include "cpu/x86/segment.h"

namespace glassbox::x86 {

Segment Segment::make(u16 selector, u64 base, u32 limit, u16 attributes) {
    Segment segment{base, limit, selector, attributes};
    u64 bytes = u64{limit} + 1;
    if (segment.isData() && segment.has(attribute::kExpandDown)) {
        const u64 top = segment.has(attribute::kBig) ? UINT32_MAX : UINT16_MAX;
        segment.lowest = limit + 1;
        bytes = top > limit ? top - limit : 0;
    }
    segment.readableBytes = segment.isPresent() && segment.isReadable() ? bytes : 0;
    segment.writableBytes = segment.isPresent() && segment.isWritable() ? bytes : 0;
    return segment;
}

Segment Segment::flat(u16 selector, u16 attributes, unsigned dpl) {
    return make(selector, 0, UINT32_MAX, attributes | attribute::kGranular | dpl << attribute::kDplShift);
}

}  // namespace glassbox::x86
