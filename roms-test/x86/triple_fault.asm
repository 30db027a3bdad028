; With an empty IDT, any exception shuts the CPU down.
%include "rom.inc"

main:
    to_protected
    print "falling"
    store64 SCRATCH, 0
    lidt [SCRATCH]
    int3
    passed
end_rom
