// The two things that C++ cannot do: a guaranteed tail jump, and many entry points that share one function.

        .text

// dlsym and dlopen act on their caller's address (RTLD_NEXT, RUNPATH), so the real ones are reached by a jump.
// The router gets both arguments and the caller, and returns a Route in rax and rdx.
.macro routed name, router
        .globl \name
        .type \name, @function
\name:
        .cfi_startproc
        endbr64
        mov (%rsp), %rdx
        sub $24, %rsp
        .cfi_adjust_cfa_offset 24
        mov %rdi, (%rsp)
        mov %rsi, 8(%rsp)
        call \router
        mov (%rsp), %rdi
        mov 8(%rsp), %rsi
        add $24, %rsp
        .cfi_adjust_cfa_offset -24
        test %rax, %rax
        jz 1f
        jmp *%rax
1:      mov %rdx, %rax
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
        .type cuwhy_trampolines, @function
        .balign 16
cuwhy_trampolines:
        .cfi_startproc
        .set number, 0
        .rept 4096
        endbr64
        mov $number, %r11d
        .if number < 4096 - 64
        jmp .Ldispatch
        .else
        jmp .Lquery
        .endif
        .balign 16
        .set number, number + 1
        .endr
.Ldispatch:
        movq %r11, %xmm7
        jmp cuwhy_dispatch
.Lquery:
        mov %r11, %r9
        jmp cuwhy_dispatch_query
        .cfi_endproc
        .size cuwhy_trampolines, . - cuwhy_trampolines

        .section .note.GNU-stack, "", @progbits
