; Single steps, breakpoints, interrupt shadows and NMIs.
%include "rom.inc"
%include "nmi_shadow.inc"

APIC_EOI equ 0xfee000b0
APIC_SPURIOUS equ 0xfee000f0
APIC_COMMAND equ 0xfee00300
APIC_TIMER equ 0xfee00320
APIC_TIMER_COUNT equ 0xfee00380
DEBUGCTL equ 0x1d9
BTF equ 1 << 1
TO_SELF equ 1 << 18
SEND_NMI equ 4 << 8
IPI equ 40

%macro dr6_has 1
    mov eax, dr6
    equal eax, 0xffff0ff0 | %1
    xor eax, eax
    mov dr6, eax
%endmacro

%macro watch 3                  ; address, R/W, LEN
    mov eax, %1
    mov dr1, eax
    mov eax, 4 | %2 << 20 | %3 << 22
    mov dr7, eax
%endmacro

; The event comes after the second instruction, and no sooner.
%macro comes_after 3            ; vector, instruction, instruction
    expect %1, 0, %%after, %%resume
    %2
    %3
%%after:
    ud2
%%resume:
%endmacro

main:
    to_protected
    mov al, 0xff
    out 0x21, al

    ; Single steps.
    comes_after DEBUG, {set_flags FLAG_TF}, nop
    dr6_has 1 << 14
    mov bx, DATA
    expect DEBUG, 0, .after_shadow, .after_shadow
    set_flags FLAG_TF
    mov ss, bx
    nop
.after_shadow:
    mov edi, SCRATCH
    mov ecx, 5
    expect DEBUG, 0, .repeat, .stepped
    set_flags FLAG_TF
.repeat:
    rep stosb
.stepped:
    equal ecx, 4
    comes_after DEBUG, {set_flags FLAG_TF}, hlt
    dr6_has 1 << 14
    traps DEBUG, int1
    dr6_has 0
    expect BREAKPOINT, 0, .after_int3, .after_int3     ; MOV SS has no trap of its own to put off.
    set_flags FLAG_TF
    mov ss, bx
    int3
.after_int3:
    dr6_has 0

    ; With BTF, only a branch that is taken traps. The trap clears BTF.
%macro steps_by_branch 1
    write_msr DEBUGCTL, BTF
    expect DEBUG, 0, %%target, %%target
    set_flags FLAG_TF
    mov ecx, 2
    rep lodsb
    jc $
    %1 %%target
    ud2
%%target:
    dr6_has 1 << 14
    mov ecx, DEBUGCTL
    rdmsr
    equal eax, 0
%endmacro
    xor esi, esi
    steps_by_branch jnc
    steps_by_branch jmp
    steps_by_branch call

    ; An instruction breakpoint is a fault, which RF passes once.
    watch .watched, 0, 0
    expect DEBUG, 0, .watched, .hit
.watched:
    jmp .passed_it
.hit:
    dr6_has 2
    push FLAG_RF
    push CODE
    push .watched
    iret
.passed_it:
    equal dword [expected + Expectation.vector], -1

    watch .shadowed, 0, 0               ; Intel's MOV SS hides it.
    mov ss, bx
.shadowed:
    nop

    ; Data and I/O breakpoints are traps.
    watch SCRATCH + 4, 1, 3
    mov eax, [SCRATCH + 4]
    mov [SCRATCH], eax
    traps DEBUG, mov [SCRATCH + 1], eax
    dr6_has 2
    watch SCRATCH + 4, 3, 0
    traps DEBUG, mov al, [SCRATCH + 4]
    mov [SCRATCH + 2], bx
    watch SCRATCH + 2, 3, 0
    comes_after DEBUG, {mov ss, [SCRATCH + 2]}, int1    ; One #DB serves both.
    dr6_has 2
    mov eax, dr5
    change cr4, or, CR4_DE
    faults UD, 0, mov eax, dr5
    watch 0x80, 2, 0
    traps DEBUG, out 0x80, al
    dr6_has 2
    mov eax, 1 << 13
    mov dr7, eax
    faults DEBUG, 0, mov eax, dr0
    dr6_has 1 << 13

    ; Shadows.
    mov dword [APIC_SPURIOUS], 0x1ff
%macro with_interrupt_pending 2
    mov dword [APIC_COMMAND], TO_SELF | IPI
    comes_after IPI, {%1}, {%2}
    cli
    mov dword [APIC_EOI], 0
%endmacro
%macro load_stack 0
    mov ss, bx
    nop
%endmacro
    with_interrupt_pending sti, nop
    with_interrupt_pending sti, sti
    with_interrupt_pending sti, hlt
    with_interrupt_pending sti, load_stack
    with_interrupt_pending {push FLAG_IF}, popf
%macro push_frame 0
    push FLAG_IF
    push CODE
    push %%iret + 1
%%iret:
%endmacro
    with_interrupt_pending push_frame, iret

    ; The saved RF is set between the iterations of a REP instruction, but not before or after them.
%macro interrupted_repeat 5             ; count, instruction after STI, saved IP past the REP, count left, RF
    mov edi, SCRATCH
    mov ecx, %1
    mov dword [APIC_COMMAND], TO_SELF | IPI
    expect IPI, 0, %%before + %3, %%after
    sti
    %2
%%before:
    rep stosb
%%after:
    cli
    mov dword [APIC_EOI], 0
    equal ecx, %4
    saved_flag FLAG_RF, %5
%endmacro
    interrupted_repeat 5, {}, 0, 4, FLAG_RF
    interrupted_repeat 5, nop, 0, 5, 0
    interrupted_repeat 1, {}, 2, 0, 0
    interrupted_repeat 0, {}, 2, 0, 0
%macro timer_interrupts 1+
    mov esi, 0x20000
    mov edi, 0x30000
    mov ecx, 0x10000
    mov dword [APIC_TIMER], IPI
    mov dword [APIC_TIMER_COUNT], 5000
    expect IPI, 0, %%repeat, %%resume
    sti
%%repeat:
    %1
    ud2
%%resume:
    cli
    mov dword [APIC_EOI], 0
    saved_flag FLAG_RF, FLAG_RF
%endmacro
    timer_interrupts rep movsb
    timer_interrupts repe cmpsb

    ; An NMI holds off the next one until IRET.
    set_gate idt + 8 * NMI, CODE, nmi, PRESENT | INTERRUPT_GATE
    xor ecx, ecx
    mov dword [APIC_COMMAND], SEND_NMI
    equal ecx, 2

    count_nmis_after_sti
    equal ebx, 0
    passed

nmi:
    inc ecx
    cmp ecx, 1
    jne .done
    mov dword [APIC_COMMAND], SEND_NMI
    equal ecx, 1
.done:
    iret
end_rom
