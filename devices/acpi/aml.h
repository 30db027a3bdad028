#pragma once

#include "devices/bytes.h"

namespace glassbox::devices::aml {

// Terms of the ACPI Machine Language (ACPI 6.5, chapter 20), named as in ASL.
using Terms = std::vector<Bytes>;

// One segment, or two with a dot between them.
Bytes path(std::string_view text);
Bytes integer(u32 value);
Bytes string(std::string_view text);
Bytes buffer(const Bytes& contents);
Bytes eisaId(std::string_view id);
Bytes package(const Terms& elements);
Bytes name(std::string_view segment, const Bytes& value);
Bytes scope(std::string_view segment, const Terms& body);
Bytes device(std::string_view segment, const Terms& body);
Bytes processor(std::string_view segment, u8 id);
Bytes pciConfigRegion(std::string_view segment, u32 offset, u32 bytes);
// A field of one byte for each name.
Bytes byteFields(std::string_view region, std::span<const std::string_view> names);

Bytes method(std::string_view segment, u8 argumentCount, const Terms& body);
Bytes local0();
Bytes argument(unsigned number);
// CreateDWordField
Bytes wordField(const Bytes& source, u32 offset, std::string_view segment);
Bytes notEqual(const Bytes& left, const Bytes& right);
Bytes ifThen(const Bytes& condition, const Bytes& consequence);
Bytes notify(std::string_view segment, u32 value);
Bytes returns(const Bytes& value);
Bytes store(const Bytes& value, const Bytes& target);
Bytes bitAnd(const Bytes& left, u32 right);
Bytes bitOr(const Bytes& left, u32 right);
Bytes index(const Bytes& source, u32 position);
Bytes derefOf(const Bytes& reference);

// Resource descriptors (section 6.4).
enum class Space : u8 { Memory, Ports, Buses };
Bytes resources(const Terms& descriptors);
Bytes ports(u16 first, u8 count);
Bytes isaIrq(unsigned number);
Bytes isaDma(unsigned channel);
Bytes fixedMemory(u32 base, u32 bytes);
// What a bridge passes on.
Bytes window(Space space, u32 first, u32 last);
// The same with 64 bits. With a translation, ports are reached as memory at that distance.
Bytes wideWindow(Space space, u64 first, u64 count, u64 translation = 0);
// Level-triggered and active high, and not shared.
Bytes ownInterrupt(u32 number);
// A GpioInt of that controller.
Bytes risingPin(std::string_view controller, u16 pin);
// Shared, level-triggered and active high. The first number lies at kFirstInterruptOffset.
inline constexpr u32 kFirstInterruptOffset = 5;
Bytes levelInterrupts(std::span<const u8> numbers);

}  // namespace glassbox::devices::aml
