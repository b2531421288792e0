/* Where the bundle is unpacked: a folder for each version, named for its content.
 * Whoever unpacks or prunes locks the cache. Whoever runs a version holds a shared lock on its folder, which also
 * keeps systemd-tmpfiles out of it. */
#include "launcher.h"

#include <dirent.h>
#include <ftw.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/statvfs.h>

#define MOST_PLACES 4
#define MEGABYTE 1000000

static const char *absolute_setting(const char *name) {
    const char *value = getenv(name);
    return value && value[0] == '/' ? value : NULL;
}

static bool is_ours(const char *path) {
    struct stat status;
    return path && !stat(path, &status) && status.st_uid == geteuid();
}

/* HOME may be unset, or under sudo another's. A static program has no name service, only the file. */
static const char *home(void) {
    const char *found = absolute_setting("HOME");
    if (is_ours(found)) return found;
    FILE *accounts = fopen("/etc/passwd", "re");
    if (!accounts) return NULL;
    struct passwd *account;
    while ((account = fgetpwent(accounts)) && account->pw_uid != geteuid()) continue;
    fclose(accounts);
    return account && is_ours(account->pw_dir) ? account->pw_dir : NULL;
}

static char *own_folder_in(const char *shared) { return text("%s/brain-%u", shared, geteuid()); }

/* Best first. */
static int list_places(const char *places[MOST_PLACES]) {
    int count = 0;
    const char *path = getenv("BRAIN_CACHE");
    if (path && *path) {
        places[count++] = own_folder_in(!strncmp(path, "~/", 2) && home() ? text("%s%s", home(), path + 1) : path);
        return count;
    }
    if ((path = absolute_setting("XDG_CACHE_HOME"))) places[count++] = text("%s/brain/program", path);
    if ((path = home())) places[count++] = text("%s/.cache/brain/program", path);
    if ((path = absolute_setting("TMPDIR"))) {
        places[count++] = own_folder_in(path);
    } else {
        places[count++] = own_folder_in("/var/tmp");
        places[count++] = own_folder_in("/tmp");
    }
    return count;
}

static int locked(const char *folder, int how) {
    int opened = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (opened < 0 || !flock(opened, how)) return opened;
    close(opened);
    return -1;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static void remove_unless_running(const char *version) {
    int held = locked(version, LOCK_EX | LOCK_NB);
    if (held < 0) return;
    unlinkat(held, WHOLE, 0);
    nftw(version, remove_one, 16, FTW_DEPTH | FTW_PHYS);
    close(held);
}

static int is_version(const struct dirent *entry) {
    return strlen(entry->d_name) == KEY_LENGTH && strspn(entry->d_name, "0123456789abcdef") == KEY_LENGTH;
}

/* The last one is spared so that a step back, or two versions used in turn, need no unpacking. */
static void prune(const char *cache, const char *key, bool spare_last) {
    struct dirent **versions;
    int count = scandir(cache, &versions, is_version, NULL), last = -1;
    double newest = 0;
    for (int each = 0; spare_last && each < count; each++) {
        struct stat whole;
        const char *name = versions[each]->d_name;
        if (!strcmp(name, key) || stat(text("%s/%s/" WHOLE, cache, name), &whole)) continue;
        double made = whole.st_mtim.tv_sec + whole.st_mtim.tv_nsec / 1e9;
        if (made > newest) newest = made, last = each;
    }
    for (int each = 0; each < count; each++)
        if (each != last && strcmp(versions[each]->d_name, key))
            remove_unless_running(text("%s/%s", cache, versions[each]->d_name));
}

static bool has_room(const struct archive *archive, const char *cache) {
    struct statvfs disk;
    if (statvfs(cache, &disk) || !disk.f_blocks) return true;
    return (uint64_t)(geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize >= archive->trailer.unpacked_size;
}

static const char *no_room(const struct archive *archive) {
    return text("its disk is too full, and Brain needs %lu MB", archive->trailer.unpacked_size / MEGABYTE + 1);
}

/* With the cache locked. Another first run may have done the work while this one waited. */
static const char *fill(const struct archive *archive, const char *cache, const char *version, int *held) {
    bool is_new = access(version, F_OK);
    if (is_new || access(text("%s/" WHOLE, version), F_OK)) {
        prune(cache, archive->key, true);
        if (!has_room(archive, cache)) prune(cache, archive->key, false);
    }
    if (is_new && !has_room(archive, cache)) return no_room(archive);
    if ((mkdir(version, 0700) && errno != EEXIST) || (*held = locked(version, LOCK_SH)) < 0) return strerror(errno);
    if (is_unpacked(archive, *held) || unpack(archive, *held)) return NULL;
    int cause = errno;
    close(*held);
    remove_unless_running(version);
    return cause == ENOSPC || cause == EDQUOT ? no_room(archive) : strerror(cause);
}

static const char *use(const struct archive *archive, const char *place, const char **version, int *held) {
    char cache[PATH_MAX];
    struct statvfs disk;
    const char *fault = make_private_folder(place, cache);
    if (fault) return fault;
    if (strpbrk(cache, ":;$")) return "a library path cannot hold a colon, semicolon or dollar sign";
    if (!statvfs(cache, &disk) && (disk.f_flag & ST_NOEXEC)) return "its disk is mounted noexec";

    *version = text("%s/%s", cache, archive->key);
    if ((*held = locked(*version, LOCK_SH)) >= 0) {
        if (is_unpacked(archive, *held)) return NULL;
        close(*held);
    }
    int turn = locked(cache, LOCK_EX);
    if (turn < 0) return strerror(errno);
    fault = fill(archive, cache, *version, held);
    close(turn);
    return fault;
}

const char *cached(const struct archive *archive, int *held) {
    const char *places[MOST_PLACES], *version, *first_fault = NULL;
    int count = list_places(places);
    for (int each = 0; each < count; each++) {
        const char *fault = use(archive, places[each], &version, held);
        if (!fault) return version;
        if (!first_fault) first_fault = text("%s", fault);
    }
    fail("Could not unpack Brain into %s (%s); set BRAIN_CACHE to a folder of your own where programs may run.",
         places[0], first_fault);
}
