; Uses SSE without setting CR4.OSFXSR.
%include "sector.inc"

main:
    protected_mode
    xorps xmm0, xmm0

end_sector
