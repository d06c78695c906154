/* A machine that is a process of Linux or Windows, on its standard input and output. */

#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#else
#include <sys/mman.h>
#endif

#include "machine.h"

enum { GUARD = 1 << 16 };

int main(int argc, char **argv) {
    char *end = (char *)(uintptr_t)strtoull(argv[1], NULL, 10);
#ifdef _WIN32
    assert(_setmode(0, _O_BINARY) != -1 && _setmode(1, _O_BINARY) != -1);
    assert(VirtualAlloc(end - ROOM, ROOM + GUARD, MEM_RESERVE, PAGE_NOACCESS) == end - ROOM);
    assert(VirtualAlloc(end - ROOM, ROOM, MEM_COMMIT, PAGE_READWRITE));
#else
    assert(mmap(end - ROOM, ROOM + GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == end - ROOM);
    assert(mprotect(end - ROOM, ROOM, PROT_READ | PROT_WRITE) == 0);
#endif
    serve(end);
}

void receive(void *bytes, size_t count) {
    if (fread(bytes, 1, count, stdin) != count) exit(0);
}

void reply(const void *bytes, size_t count) {
    assert(fwrite(bytes, 1, count, stdout) == count);
}

void end_reply(void) {
    assert(fflush(stdout) == 0);
}
