// For a sanitizer, under which frequent ticks would leave the CPUs no stretch that is worth running apart.
.equ TICK, 20000000
.equ ROUNDS, 100
.include "parallel.s"
