// The part of the C library that the runtime calls. It is declared here because
// the host's headers do not compile for another architecture. Every value is
// the same on x86-64 and AArch64 unless marked, and Stubs/Libc.c lists the
// symbols for the linker.

#ifndef INGOT_RUNTIME_LIBC_H
#define INGOT_RUNTIME_LIBC_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN: the C library chose these names.

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

int *__errno_location(void);
#define errno (*__errno_location())
enum { ENOENT = 2, EINTR = 4, ENOMEM = 12, EEXIST = 17 };
enum { EINVAL = 22, ENAMETOOLONG = 36 };
char *strerror(int number);

void *aligned_alloc(size_t alignment, size_t size);
void *calloc(size_t count, size_t size);
void free(void *memory);
char *getenv(const char *name);

void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *a, const void *b, size_t size);
size_t strlen(const char *text);
int strcmp(const char *a, const char *b);
int strncmp(const char *a, const char *b, size_t size);
int strcasecmp(const char *a, const char *b);
char *strchr(const char *text, int character);
char *strrchr(const char *text, int character);
char *strstr(const char *text, const char *part);
long strtol(const char *text, char **end, int base);
void qsort(void *items, size_t count, size_t size,
           int (*compare)(const void *, const void *));

PRINTF_LIKE(3, 4) int snprintf(char *to, size_t size, const char *format, ...);
PRINTF_LIKE(3, 0)
int vsnprintf(char *to, size_t size, const char *format, va_list arguments);
PRINTF_LIKE(2, 3) int dprintf(int file, const char *format, ...);

enum { PATH_MAX = 4096, STDOUT_FILENO = 1, STDERR_FILENO = 2 };
enum { O_RDONLY = 0, O_WRONLY = 1, O_CREAT = 0100 };
enum { O_CLOEXEC = 02000000, F_OK = 0, X_OK = 1, W_OK = 2 };
enum { SEEK_SET = 0, SEEK_CUR = 1, SEEK_END = 2 };
int open(const char *path, int flags, ...);
int close(int file);
long read(int file, void *to, size_t size);
long write(int file, const void *from, size_t size);
long lseek(int file, long offset, int whence);
int access(const char *path, int mode);
int mkdir(const char *path, unsigned mode);
int rename(const char *from, const char *to);
int unlink(const char *path);
int rmdir(const char *path);
int fsync(int file);
enum { AT_FDCWD = -100, AT_SYMLINK_FOLLOW = 0x400 };
int linkat(int fromFolder, const char *from, int toFolder, const char *to,
           int flags);
enum { O_EXCL = 0200, O_PATH = 010000000, S_IFMT = 0170000, S_IFREG = 0100000 };
#ifdef __x86_64__
enum { O_TMPFILE = 020200000 };
#else
enum { O_TMPFILE = 020040000 };
#endif
/// The first of its fields, and room for the rest.
struct stat {
  uint64_t st_dev, st_ino;
#ifdef __x86_64__
  uint64_t st_nlink;
#endif
  uint32_t st_mode;
  uint64_t rest[16];
};
int stat(const char *path, struct stat *status);

enum { PROT_NONE = 0, PROT_READ = 1, PROT_WRITE = 2 };
enum { MAP_PRIVATE = 2, MAP_ANONYMOUS = 0x20 };
enum { MADV_HUGEPAGE = 14, MADV_POPULATE_READ = 22 };
void *mmap(void *at, size_t size, int protection, int flags, int file,
           long offset);
int munmap(void *at, size_t size);
int mprotect(void *at, size_t size, int protection);
int madvise(void *at, size_t size, int advice);

struct timespec {
  long tv_sec, tv_nsec;
};
enum { CLOCK_MONOTONIC = 1 };
int clock_gettime(int clock, struct timespec *time);
int usleep(unsigned microseconds);

typedef unsigned long pthread_t;
typedef struct {
  uint64_t bits[16];
} sigset_t;
enum { SIG_UNBLOCK = 1, SIG_SETMASK = 2 };
pthread_t pthread_self(void);
enum { SIG_BLOCK = 0, SIGXFSZ = 25 };
int pthread_create(pthread_t *thread, const void *attributes,
                   void *(*start)(void *), void *argument);
int pthread_join(pthread_t thread, void **result);
int pthread_setname_np(pthread_t thread, const char *name);
int pthread_sigmask(int how, const sigset_t *set, sigset_t *previous);
/// Zeros are an unlocked one. This is the larger of the two sizes.
typedef struct {
  uint64_t bits[6];
} pthread_mutex_t;
int pthread_mutex_lock(pthread_mutex_t *mutex);
int pthread_mutex_unlock(pthread_mutex_t *mutex);
typedef struct {
  uint64_t bits[128];
} CpuMask;
int sched_getaffinity(int process, size_t size, CpuMask *mask);
int sched_yield(void);
int getpid(void);

enum { SIGSEGV = 11, SIG_IGN = 1 };
enum { SA_NOCLDSTOP = 1, SA_NOCLDWAIT = 2, SA_SIGINFO = 4 };
enum { SA_ONSTACK = 0x08000000 };
/// The first of its fields.
typedef struct {
  int signal, error, code;
  char *address;
} siginfo_t;
struct sigaction {
  void (*handler)(int, siginfo_t *, void *);
  sigset_t mask;
  int flags;
  void (*restorer)(void);
};
int sigaction(int signal, const struct sigaction *action,
              struct sigaction *previous);
/// This is the larger of the two sizes.
typedef uint64_t sigjmp_buf[39];
__attribute__((returns_twice)) int __sigsetjmp(sigjmp_buf point, int savesMask);
_Noreturn void siglongjmp(sigjmp_buf point, int value);

enum { RTLD_NOW = 2 };
void *dlopen(const char *path, int flags);
void *dlsym(void *library, const char *name);
char *dlerror(void);

enum { PT_LOAD = 1, PT_NOTE = 4 };
typedef struct {
  uint32_t p_type, p_flags;
  uint64_t p_offset, p_vaddr, p_paddr, p_filesz, p_memsz, p_align;
} Elf64_Phdr;
/// The first of its fields.
struct dl_phdr_info {
  uintptr_t dlpi_addr;
  const char *dlpi_name;
  const Elf64_Phdr *dlpi_phdr;
  uint16_t dlpi_phnum;
};
int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *),
                    void *state);

enum { AT_PAGESZ = 6, AT_HWCAP = 16, AT_HWCAP2 = 26 };
unsigned long getauxval(unsigned long type);

#ifdef __x86_64__
enum { SYS_futex = 202, SYS_getrandom = 318 };
#else
enum { SYS_futex = 98, SYS_getrandom = 278 };
#endif
enum { FUTEX_WAIT_PRIVATE = 128, FUTEX_WAKE_PRIVATE = 129 };
enum { GRND_NONBLOCK = 1 };
long syscall(long number, ...);

// NOLINTEND

#endif // INGOT_RUNTIME_LIBC_H
