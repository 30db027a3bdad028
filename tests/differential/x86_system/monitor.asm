; The BIOS that runs a batch of cases on Bochs. bochs.cpp writes the batch and reads the results.
;
; RSM starts a case, as it can load any state. Soon afterwards the timer raises an SMI, which saves all state
; whatever the case has done. A triple fault resets the machine instead, and RAM survives that.

ARENA_BYTES     equ 0x10000             ; A case's memory, from address 0.
FILLER          equ 0xfeebfeebfeebfeeb
SMI_ENTRY       equ 0x38000
SAVE_AREA       equ 0x3fe00
SAVE_BYTES      equ 0x200
PAGE_TABLES     equ 0x40000
GDT             equ 0x42000
IDT             equ 0x43000
STACK           equ 0x45000
CURRENT_CASE    equ 0x45000             ; 0 before the first.
NEXT_RESULT     equ 0x45008
HAS_RESET       equ 0x45010
ROM             equ 0xf0000
IO_APIC         equ 0xfec00000
LOCAL_APIC      equ 0xfee00000
APIC_EOI        equ 0xb0
APIC_SPURIOUS   equ 0xf0
APIC_COMMAND    equ 0x300
TIMER_TICKS     equ 72                  ; About 60 instructions.
; BATCH, RESULTS and PROGRESS_MARK are defined by the build.

%define STORED_MSRS 0x174, 0x175, 0x176, 0x277, 0xc0000081, 0xc0000082, 0xc0000083, 0xc0000084, 0xc0000102, 0xc0000103

; A case and its result have the same form.
struc record
    .saved:     resb SAVE_BYTES
    .cr2:       resq 1
    .dr:        resq 4
    .msrs:      resq 10
    .flushes:   resq 1                  ; Whether Bochs must first forget the code that it has decoded.
    .signal:    resd 1                  ; For the APIC's command register. In a result, whether the CPU shut down.
    .count:     resd 1                  ; Of changes. The batch ends with a record that has none.
    .changes:
endstruc

struc change
    .address:   resd 1
    .flipped:   resq 1
endstruc

%macro copy_save_area 2
  %assign offset 0
  %rep SAVE_BYTES / 64
    vmovdqu64 zmm0, [%2 + offset]
    vmovdqu64 [%1 + offset], zmm0
    %assign offset offset + 64
  %endrep
%endmacro

%macro load_msrs 1-*
  %assign offset record.msrs
  %rep %0
    mov ecx, %1
    mov eax, [rbx + offset]
    mov edx, [rbx + offset + 4]
    wrmsr
    %assign offset offset + 8
    %rotate 1
  %endrep
%endmacro

%macro store_msrs 1-*
  %assign offset record.msrs
  %rep %0
    mov ecx, %1
    rdmsr
    mov [rbp + offset], eax
    mov [rbp + offset + 4], edx
    %assign offset offset + 8
    %rotate 1
  %endrep
%endmacro

    org ROM
    bits 16
reset:
    ; Bochs gives RAM its storage block by block as it is first touched, but loads an image in one piece.
    ; So the batch is whole only if its blocks are touched first, and in order.
    o32 lgdt [cs:flat_pointer - $$]
    mov eax, cr0
    inc ax
    mov cr0, eax
    mov bx, 8
    mov ds, bx
    dec ax
    mov cr0, eax
    mov ebx, BATCH
.touch:
    mov al, [ebx]
    add ebx, 0x20000
    cmp ebx, RESULTS
    jb .touch

    mov ax, PAGE_TABLES >> 4
    mov ds, ax
    mov dword [0], PAGE_TABLES + 0x1003
    mov dword [0x1000], 0x83
    mov dword [0x1018], 0xc0000083
    mov dword [GDT - PAGE_TABLES + 0x08], 0xffff
    mov dword [GDT - PAGE_TABLES + 0x0c], 0x00af9b00
    mov dword [GDT - PAGE_TABLES + 0x10], 0x67
    mov ax, SMI_ENTRY >> 4
    mov ds, ax
    mov byte [0], 0xea                  ; JMP FAR
    mov dword [1], ROM << 12 | (smi - $$)
    mov ebp, ROM + (set_up - $$)
    jmp enter_long_mode

smi:
    mov ebp, ROM + (end_case - $$)
enter_long_mode:                        ; And go on at EBP.
    mov ax, GDT >> 4
    mov ds, ax
    mov dword [0x14], 0x8900            ; The case may have left a 16-bit TSS, which bars long mode.
    o32 lgdt [cs:gdt_pointer - $$]
    o32 lidt [cs:idt_pointer - $$]
    mov eax, 0x11
    mov cr0, eax
    mov ax, 0x10
    ltr ax
    mov eax, 0x40220                    ; PAE, OSFXSR, OSXSAVE
    mov cr4, eax
    mov eax, PAGE_TABLES
    mov cr3, eax
    mov ecx, 0xc0000080
    mov eax, 0x100
    xor edx, edx
    wrmsr
    mov eax, 0x80000011
    mov cr0, eax
    jmp dword 8:.long
    bits 64
.long:
    xor eax, eax
    mov ss, eax
    mov esp, STACK
    mov r15d, LOCAL_APIC
    mov ebp, ebp
    jmp rbp

set_up:
    xor ecx, ecx
    xor edx, edx
    mov eax, 0xe7                       ; AVX-512, which makes the search for changes quick.
    xsetbv
    mov al, 0xff                        ; The timer goes past the PICs, to the I/O APIC.
    out 0x21, al
    out 0xa1, al
    mov al, 0x30
    out 0x43, al
    mov dword [r15 + APIC_SPURIOUS], 0x1ff
    mov ebx, IO_APIC
    mov dword [rbx], 0x14
    mov dword [rbx + 0x10], 0x200
    mov rax, 0x000f8e0000080000 + (ignore_interrupt - $$)
    mov [IDT + 16 * 0x20], rax
    mov byte [HAS_RESET], 1
    mov dword [r15 + APIC_COMMAND], 0x4200
    jmp $

ignore_interrupt:
    mov dword [r15 + APIC_EOI], 0
    iretq

end_case:
    mov r14, FILLER
    mov ebx, [CURRENT_CASE]
    test ebx, ebx
    jz first_case
    mov ebp, [NEXT_RESULT]
    copy_save_area rbp, SAVE_AREA
    mov rax, cr2
    mov [rbp + record.cr2], rax
%assign number 0
%rep 4
    mov rax, dr%[number]
    mov [rbp + record.dr + 8 * number], rax
  %assign number number + 1
%endrep
    store_msrs STORED_MSRS
    mov eax, [HAS_RESET]
    mov [rbp + record.signal], eax
    cmp dword [rbx + record.signal], 0
    jz .quiet
    mov dword [r15 + APIC_EOI], 0       ; The interrupt is in service, or else still waits.
    sti
    nop
    cli
.quiet:
    call flip_memory
    mov ebx, esi
    call collect_changes
    jmp start_case

first_case:
    xor edi, edi
    mov rax, r14
    mov ecx, ARENA_BYTES / 8
    rep stosq
    mov ebx, BATCH
    mov dword [NEXT_RESULT], RESULTS
start_case:
    cmp dword [rbx + record.count], 0
    jz finish
    mov [CURRENT_CASE], ebx
    mov al, PROGRESS_MARK               ; Should Bochs crash or hang, its output says in which case.
    out 0xe9, al
    mov byte [HAS_RESET], 0
    call flip_memory
    cmp byte [rbx + record.flushes], 0
    jz .flushed
    invd
.flushed:
    copy_save_area SAVE_AREA, rbx
    mov rax, [rbx + record.cr2]
    mov cr2, rax
%assign number 0
%rep 4
    mov rax, [rbx + record.dr + 8 * number]
    mov dr%[number], rax
  %assign number number + 1
%endrep
    load_msrs STORED_MSRS
    mov eax, [rbx + record.signal]
    test eax, eax
    jz .quiet
    mov [r15 + APIC_COMMAND], eax
.quiet:
    mov al, 0x30
    out 0x43, al
    mov al, TIMER_TICKS
    out 0x40, al
    mov al, 0
    out 0x40, al
    rsm

finish:
    xchg bx, bx                         ; Stops in Bochs's debugger.
    jmp finish

; Applies the changes of the case at RBX, or takes them back. Leaves RSI at the next case.
flip_memory:
    mov ecx, [rbx + record.count]
    lea esi, [rbx + record.changes]
.next:
    lodsd
    mov rdx, [rsi]
    xor [rax], rdx
    add esi, 8
    loop .next
    ret

; Moves all that is not the filler from the arena to the result at RBP.
collect_changes:
    lea edi, [rbp + record.changes]
    vpbroadcastq zmm1, r14
    vpsllq zmm2, zmm1, 4                ; The sum of a block's 16 lines, if none has changed.
    xor esi, esi
.block:
    vmovdqa64 zmm0, [rsi]
%assign offset 64
%rep 15
    vpaddq zmm0, zmm0, [rsi + offset]
  %assign offset offset + 64
%endrep
    vpcmpneqq k1, zmm0, zmm2
    kortestb k1, k1
    jnz .line
    add esi, 1024
.more:
    cmp esi, ARENA_BYTES
    jb .block
    mov [NEXT_RESULT], edi
    ret
.line:
    vpcmpneqq k1, zmm1, [rsi]
    kmovb ecx, k1
.word:
    bsf edx, ecx
    jz .clean
    btr ecx, edx
    lea eax, [rsi + 8 * rdx]
    mov rdx, [rax]
    mov [rax], r14
    stosd
    xor rdx, r14
    mov [rdi], rdx
    add edi, 8
    inc dword [rbp + record.count]
    jmp .word
.clean:
    add esi, 64
    test esi, 1023
    jnz .line
    jmp .more

flat_data:
    dq 0x00cf93000000ffff
flat_pointer:
    dw 0xf
    dd flat_data - 8
gdt_pointer:
    dw 0x17
    dd GDT
idt_pointer:
    dw 0xfff
    dd IDT

    times 0xfff0 - ($ - $$) db 0xff
    bits 16
    jmp ROM >> 4:reset - $$
    times 0x10000 - ($ - $$) db 0xff
