#include "launcher.h"

#include <stdarg.h>

void fail(const char *format, ...) {
    va_list values;
    va_start(values, format);
    vfprintf(stderr, format, values);
    va_end(values);
    fputc('\n', stderr);
    exit(1);
}

/* Never freed, since this program is about to be replaced. */
char *text(const char *format, ...) {
    char *made;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&made, format, values);
    va_end(values);
    if (length < 0) fail("There is not enough memory to start Brain; free some.");
    return made;
}

int main(int count, char **arguments) {
    static struct archive archive;
    int held;
    if (count < 1) return 1;
    require_cpu();
    open_archive(&archive);
    require_glibc(archive.trailer.glibc_major, archive.trailer.glibc_minor);
    const char *folder = cached(&archive, &held);

    /* This copy outlives the exec, and is clear of the standard streams even if those are closed. */
    setenv("_BRAIN_BUNDLE_LOCK", text("%d", fcntl(held, F_DUPFD, 10)), 1);
    setenv("BRAIN_EXECUTABLE", archive.path, 1);
    arguments[0] = text("%s/brain", folder);
    execv(arguments[0], arguments);
    fail("Could not run %s (%s); set BRAIN_CACHE to a folder where programs may run.", arguments[0], strerror(errno));
}
