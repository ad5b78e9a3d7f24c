// The stubs stand in for the C library at link time, so that linking needs no
// sysroot. They hold only names and versions. Without a version, a symbol would
// bind to its oldest form.

#ifndef INGOT_RUNTIME_STUBS_STUB_H
#define INGOT_RUNTIME_STUBS_STUB_H

#define SINCE(version, name)                                                   \
  __asm__(".globl stub_" #name "\n.type stub_" #name ", %function\n"           \
          "stub_" #name ": nop\n"                                              \
          ".symver stub_" #name ", " #name "@@GLIBC_" version ", remove");

// The AArch64 port began with 2.17.
#ifdef __x86_64__
#define BEFORE_AARCH64(version, name) SINCE(version, name)
#else
#define BEFORE_AARCH64(version, name) SINCE("2.17", name)
#endif

#define ORIGINAL(name) BEFORE_AARCH64("2.2.5", name)

#endif // INGOT_RUNTIME_STUBS_STUB_H
