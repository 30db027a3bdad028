// Sends a terminal sequences that are past its limits, and then some that it must still obey.
.include "virt.inc"

main:
    print   "\033[99999999999b\033[5b\033[1;2;3;4;5;6;7;8;9;1;2;3;4;5;6;7;8;9;1;2;3;4;5;6;7;8;9;1;2;3;4;5;6;7m"
    print   "\302\201\302\201\302\201\033[K\033[?69h\033[200;300s\033[?6h\033[K\033[?6l\033]0;title\007\377\r\n"
    print   "wrong\r\033[K\033[31mred\033[m =\033[3b!\r\n"
    psci    SYSTEM_OFF
