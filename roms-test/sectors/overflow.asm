; Clears one word more than its buffer has, and notices long afterwards. For the tests of going back.
%include "sector.inc"

main:
    protected_mode
set_limit:
    mov dword [limit], 100
    call dawdle
    mov edi, buffer
    mov ecx, 5
culprit:
    mov dword [edi], 0
    add edi, 4
    loop culprit
    call dawdle
check:
    mov eax, [limit]
    out 0xf4, al

dawdle:
    mov ecx, 5000000
    loop $
    ret

align 4
buffer:
    times 4 dd 0
limit:
    dd 0

end_sector
