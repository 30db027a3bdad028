# Makes gdb follow an x86 CPU through real, protected and long mode. Load it after `target remote`.
set osabi none
set $described_bits = 0
define hook-stop
    set $bits = ($efer & 0x400) && ($cs_attributes & 0x2000) ? 64 : (($cs_attributes & 0x4000) ? 32 : 16)
    if $bits != $described_bits
        if $described_bits == 16
            set architecture auto
        end
        monitor describe-mode
        unset tdesc filename
        # A 32-bit symbol file would otherwise win.
        if $bits == 16
            set architecture i8086
        end
        set $described_bits = $bits
    end
end
hook-stop
