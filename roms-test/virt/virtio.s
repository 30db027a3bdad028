// Sends "21q" through a legacy virtio console, as kvm-unit-tests does, and powers off if that ends nothing.
.include "virt.inc"

.equ VIRTIO, 0x0a003e00
.equ AVAILABLE, SCRATCH + 8 * 16

main:
    store   VIRTIO + 0x28, 4096         // GuestPageSize
    store   VIRTIO + 0x30, 1            // QueueSel: transmit.
    store   VIRTIO + 0x38, 8            // QueueNum
    store   VIRTIO + 0x3c, 4096         // QueueAlign
    store   VIRTIO + 0x40, SCRATCH / 4096
    adr     x1, message
    ldr     x2, =SCRATCH
    mov     x3, 3
    stp     x1, x3, [x2]
    store   AVAILABLE, 1 << 16
    store   VIRTIO + 0x50, 1            // QueueNotify
    psci    SYSTEM_OFF

message:
    .ascii  "21q"
    .balign 4
