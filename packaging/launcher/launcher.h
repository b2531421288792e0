/* The front of dist/brain. It checks the box, unpacks the bundle that follows it once, and becomes Brain.
 * It is static, and uses no vector instructions, so that it can speak on a box where Brain cannot run. */
#pragma once
#define _GNU_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEY_LENGTH 32
#define WHOLE ".whole" /* in a version's folder, once all of its files are on the disk */

/* The file is this program, each entry's zlib stream, the index, and the trailer. onefile.py writes them. */
struct __attribute__((packed)) entry {
    uint64_t offset, packed_size, size;
    uint16_t name_size; /* the name follows, and ends in a NUL that this counts */
    char kind;          /* d: folder, f: file, x: program, l: link, whose content is its target */
    char name[];
};

struct __attribute__((packed)) trailer {
    uint32_t crc; /* of the index, and then of the fields below */
    uint64_t index_size, unpacked_size;
    uint16_t glibc_major, glibc_minor;
    char key[KEY_LENGTH];
    char magic[8];
};

struct archive {
    char path[PATH_MAX], key[KEY_LENGTH + 1];
    int file;
    char *index;
    struct trailer trailer;
};

/* main.c */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *text(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* box.c */
void require_cpu(void);
void require_glibc(unsigned major, unsigned minor);

/* archive.c */
void open_archive(struct archive *archive);
bool is_unpacked(const struct archive *archive, int folder);
bool unpack(const struct archive *archive, int folder); /* false leaves the cause in errno */

/* trust.c: NULL, or what is wrong. */
const char *make_private_folder(const char *path, char real[PATH_MAX]);

/* cache.c: the version's folder. `held` keeps it from being pruned for as long as it is open. */
const char *cached(const struct archive *archive, int *held);
