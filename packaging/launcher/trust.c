/* Brain runs whatever is in its cache, so nobody else may be able to write there, or to swap a folder on the way. */
#include "launcher.h"

#include <libgen.h>

#define UNMAPPED 65534

/* In a user namespace that does not map root, root's folders seem to be nobody's. */
static bool is_root_unmapped(void) {
    unsigned long inside, outside, count;
    FILE *map = fopen("/proc/self/uid_map", "re");
    if (!map) return false;
    bool unmapped = true;
    while (fscanf(map, "%lu %lu %lu", &inside, &outside, &count) == 3)
        if (outside == 0) unmapped = false;
    fclose(map);
    return unmapped;
}

static bool is_ours_or_roots(const struct stat *status) {
    return status->st_uid == geteuid() || status->st_uid == 0 || (status->st_uid == UNMAPPED && is_root_unmapped());
}

/* A group with its user's number is that user's own, by the convention that goes with a umask of 002. */
static bool others_may_write(const struct stat *status) {
    return (status->st_mode & S_IWOTH) || ((status->st_mode & S_IWGRP) && status->st_gid != status->st_uid);
}

static const char *check_way_to(const char *real) {
    for (char *path = text("%s", real);; path = dirname(path)) {
        struct stat status;
        if (lstat(path, &status)) return strerror(errno);
        if (!is_ours_or_roots(&status)) return text("%s belongs to another user", path);
        if (others_may_write(&status) && !(status.st_mode & S_ISVTX)) return text("other users can write to %s", path);
        if (!strcmp(path, "/")) return NULL;
    }
}

/* Each parent is checked before anything is made in it, so that root leaves nothing in a user's home. */
static const char *make_folder(const char *path, char real[PATH_MAX]) {
    if (!realpath(path, real)) {
        char *parent = dirname(text("%s", path));
        if (errno != ENOENT || !strcmp(parent, path)) return strerror(errno);
        const char *fault = make_folder(parent, real);
        if (fault) return fault;
        if ((mkdir(path, 0700) && errno != EEXIST) || !realpath(path, real)) return strerror(errno);
    }
    return check_way_to(real);
}

const char *make_private_folder(const char *path, char real[PATH_MAX]) {
    struct stat status;
    if (!lstat(path, &status) && status.st_uid != geteuid()) return "it belongs to another user";
    const char *fault = make_folder(path, real);
    if (fault) return fault;
    if (stat(real, &status)) return strerror(errno);
    if (status.st_uid != geteuid()) return "it belongs to another user";
    return others_may_write(&status) ? "other users can write to it" : NULL;
}
