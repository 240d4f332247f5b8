// Preloaded into a process, it shows the files that describe AMD's cards from another folder.
// The folder is in OCLET_TEST_ROOT. These are the two calls through which Rust opens them.
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const MOVED[] = {"/sys/devices/virtual/kfd", "/sys/bus/pci", "/dev/dri"};

static const char *resolve(const char *path, char *room) {
    for (size_t k = 0; k < sizeof MOVED / sizeof *MOVED; k++) {
        if (strncmp(path, MOVED[k], strlen(MOVED[k])) == 0) {
            snprintf(room, PATH_MAX, "%s%s", getenv("OCLET_TEST_ROOT"), path);
            return room;
        }
    }
    return path;
}

DIR *opendir(const char *path) {
    char room[PATH_MAX];
    DIR *(*next)(const char *) = dlsym(RTLD_NEXT, "opendir");
    return next(resolve(path, room));
}

int open64(const char *path, int flags, ...) {
    char room[PATH_MAX];
    va_list rest;
    va_start(rest, flags);
    int makes_file = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = makes_file ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return openat64(AT_FDCWD, resolve(path, room), flags, mode);
}
