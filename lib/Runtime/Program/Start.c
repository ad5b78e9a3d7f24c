// The entry point of an executable, in place of the C library's crt1.o. The
// kernel leaves argc and argv on the stack, and the dynamic loader leaves its
// clean-up function in a register. Both architectures then call
//
//   __libc_start_main(main, argc, argv, 0, 0, cleanUp, stackEnd)

__asm__(".text\n"
        ".globl _start\n"
        ".type _start, %function\n"
        "_start:\n"
#ifdef __x86_64__
        "  xor %ebp, %ebp\n"
        "  mov %rdx, %r9\n"
        "  pop %rsi\n"
        "  mov %rsp, %rdx\n"
        "  and $-16, %rsp\n"
        "  push %rax\n"
        "  push %rsp\n"
        "  xor %r8d, %r8d\n"
        "  xor %ecx, %ecx\n"
        "  lea main(%rip), %rdi\n"
        "  call __libc_start_main@PLT\n"
        "  hlt\n"
#else
        "  mov x29, #0\n"
        "  mov x30, #0\n"
        "  mov x5, x0\n"
        "  ldr x1, [sp]\n"
        "  add x2, sp, #8\n"
        "  mov x6, sp\n"
        "  mov x3, #0\n"
        "  mov x4, #0\n"
        "  adrp x0, main\n"
        "  add x0, x0, :lo12:main\n"
        "  bl __libc_start_main\n"
        "  brk #0\n"
#endif
);
