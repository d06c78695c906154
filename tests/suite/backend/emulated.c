/* The other end of emulated.rs. LOOPS is EACH(symbol) for every loop of the object. */

#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#else
#include <sys/mman.h>
#endif

typedef struct context context;
typedef int32_t task(const void *closure, intptr_t begin, intptr_t end, context *);
typedef int32_t loop(void *args, void *dimensions, void *steps, context *);

struct context {
    size_t size;
    int64_t details[2];
    void *(*allocate)(context *, size_t);
    void (*release)(context *, void *);
    int32_t (*parallel)(context *, task *, const void *closure, intptr_t count, intptr_t cost);
};

#define EACH(symbol) loop symbol;
LOOPS
#undef EACH

static loop *find(const char *name) {
#define EACH(symbol) if (strcmp(name, #symbol) == 0) return symbol;
    LOOPS
    abort();
}

enum { ROOM = 1 << 28, GUARD = 1 << 16 };
static int held;

static void *allocate(context *self, size_t bytes) {
    void *block = bytes > ROOM ? NULL : malloc(bytes + 1);
    held += block != NULL;
    return block ? memset(block, 0xA5, bytes) : NULL;
}

static void release(context *self, void *block) {
    held--;
    free(block);
}

/* The later half runs first, as it might on two threads. */
static int32_t parallel(context *self, task *run, const void *closure, intptr_t count, intptr_t cost) {
    int32_t status = count > 0 ? run(closure, count / 2, count, self) : 0;
    return status || count < 2 ? status : run(closure, 0, count / 2, self);
}

/* Makes the memory below `end` writable, and the memory after it fault. */
static void map(char *end) {
#ifdef _WIN32
    assert(_setmode(0, _O_BINARY) != -1 && _setmode(1, _O_BINARY) != -1);
    assert(VirtualAlloc(end - ROOM, ROOM + GUARD, MEM_RESERVE, PAGE_NOACCESS) == end - ROOM);
    assert(VirtualAlloc(end - ROOM, ROOM, MEM_COMMIT, PAGE_READWRITE));
#else
    assert(mmap(end - ROOM, ROOM + GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == end - ROOM);
    assert(mprotect(end - ROOM, ROOM, PROT_READ | PROT_WRITE) == 0);
#endif
}

/* Reads a part so that it ends at `end`, and gives its start. */
static char *receive(char *end) {
    uint32_t length;
    if (fread(&length, sizeof length, 1, stdin) != 1) exit(0);
    assert(length <= ROOM && fread(end - length, 1, length, stdin) == length);
    return end - length;
}

int main(int argc, char **argv) {
    char *end = (char *)(uintptr_t)strtoull(argv[1], NULL, 10);
    map(end);
    for (putchar(0); fflush(stdout) == 0;) {
        char name[1000];
        int dimensions, steps;
        end[-1] = 0;
        assert(sscanf(receive(end - 1), "%999s %d %d", name, &dimensions, &steps) == 3);
        char *image = receive(end);
        context data = {sizeof data, {0, 0}, allocate, release, parallel};
        int64_t status = find(name)(image, image + dimensions, image + steps, &data);
        assert(held == 0);
        fwrite(&status, sizeof status, 1, stdout);
        fwrite(data.details, sizeof data.details, 1, stdout);
        fwrite(image, 1, end - image, stdout);
    }
    return 1;
}
