// The two things that C++ cannot do: a guaranteed tail jump, and many entry points that share one function.

        .text

// dlsym and dlopen act on their caller's address (RTLD_NEXT, RUNPATH), so the real ones are reached by a jump.
// The router gets both arguments and the caller, and returns a Route in x0 and x1.
.macro routed name, router
        .globl \name
        .type \name, %function
        .balign 4
\name:
        .cfi_startproc
        stp x29, x30, [sp, #-32]!
        .cfi_def_cfa_offset 32
        .cfi_offset x29, -32
        .cfi_offset x30, -24
        mov x29, sp
        stp x0, x1, [sp, #16]
        mov x2, x30
        bl \router
        mov x16, x0
        mov x17, x1
        ldp x0, x1, [sp, #16]
        ldp x29, x30, [sp], #32
        .cfi_restore x29
        .cfi_restore x30
        .cfi_def_cfa_offset 0
        cbz x16, 1f
        br x16
1:      mov x0, x17
        ret
        .cfi_endproc
        .size \name, . - \name
.endm

        routed dlsym, cuwhy_route_dlsym
        routed dlopen, cuwhy_route_dlopen

// Trampoline N passes N as an eighth floating-point argument, which no driver function has.
// Those for queries pass it as a sixth integer.
        .globl cuwhy_trampolines
        .hidden cuwhy_trampolines
        .type cuwhy_trampolines, %function
        .balign 16
cuwhy_trampolines:
        .cfi_startproc
        .set number, 0
        .rept 4096
        mov x16, #number
        .if number < 4096 - 64
        fmov d7, x16
        b cuwhy_dispatch
        .else
        mov x5, x16
        b cuwhy_dispatch_query
        .endif
        nop
        .set number, number + 1
        .endr
        .cfi_endproc
        .size cuwhy_trampolines, . - cuwhy_trampolines

        .section .note.GNU-stack, "", %progbits
