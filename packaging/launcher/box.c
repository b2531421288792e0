/* Whether this box can run the bundle at all. */
#include "launcher.h"

#include <cpuid.h>
#include <libgen.h>
#include <sys/mman.h>

#define LOADER "/lib64/ld-linux-x86-64.so.2"
#define BANNER " release version "

static bool has_f16c(void) {
    unsigned a, b, c, d;
    return __get_cpuid(1, &a, &b, &c, &d) && (c & bit_F16C);
}

/* These are the instructions that llama_build.py turns on. */
void require_cpu(void) {
    const char *missing = !__builtin_cpu_supports("avx2")   ? "AVX2"
                          : !__builtin_cpu_supports("fma")  ? "FMA"
                          : !__builtin_cpu_supports("bmi2") ? "BMI2"
                          : !has_f16c()                     ? "F16C"
                                                            : NULL;
    if (missing)
        fail("This CPU has no %s instructions, which this build of Brain needs; use a newer CPU, give a virtual "
             "machine its host's CPU type, or install Brain from source.",
             missing);
}

/* A static program cannot ask the box's glibc, so this reads the banner of the one beside the loader. */
static bool read_glibc_version(char *loader, unsigned *major, unsigned *minor) {
    struct stat status;
    char version[16] = "";
    int file = open(text("%s/libc.so.6", dirname(loader)), O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    char *bytes = fstat(file, &status) ? MAP_FAILED : mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes != MAP_FAILED) {
        char *found = memmem(bytes, status.st_size, BANNER, strlen(BANNER));
        if (found && pread(file, version, sizeof version - 1, found - bytes + strlen(BANNER)) < 0) version[0] = '\0';
        munmap(bytes, status.st_size);
    }
    close(file);
    return sscanf(version, "%u.%u", major, minor) == 2;
}

/* A glibc that does not tell its version is given the chance to run. */
void require_glibc(unsigned major, unsigned minor) {
    char loader[PATH_MAX];
    unsigned its_major, its_minor;
    if (!realpath(LOADER, loader))
        fail("This system has no glibc, and this build of Brain needs glibc %u.%u or later; run it on a "
             "distribution that has one, or install Brain from source.",
             major, minor);
    if (read_glibc_version(loader, &its_major, &its_minor) &&
        (its_major < major || (its_major == major && its_minor < minor)))
        fail("This system has glibc %u.%u, and this build of Brain needs %u.%u or later; use a newer system, or run "
             "`make binary` on one as old as this.",
             its_major, its_minor, major, minor);
}
