/* The other end of remote.rs. LOOPS is EACH(symbol) for every loop of the object. */

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "machine.h"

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
    return NULL;
}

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

/* Reads a part so that it ends at `end`, and gives its start. */
static char *part(char *end) {
    uint32_t length;
    receive(&length, sizeof length);
    assert(length <= ROOM);
    receive(end - length, length);
    return end - length;
}

/* Cuts a space and a number off the text before `*end`. */
static int last_number(char **end) {
    int number = 0;
    for (int unit = 1; *--*end != ' '; unit *= 10) number += unit * (**end - '0');
    **end = 0;
    return number;
}

void serve(char *end) {
    for (reply("", 1);;) {
        end_reply();
        char *name = part(end), *rest = end;
        int steps = last_number(&rest), dimensions = last_number(&rest);
        loop *run = find(name);
        assert(run);
        char *image = part(end);
        context data = {sizeof data, {0, 0}, allocate, release, parallel};
        int64_t status = run(image, image + dimensions, image + steps, &data);
        assert(held == 0);
        reply(&status, sizeof status);
        reply(data.details, sizeof data.details);
        reply(image, end - image);
    }
}
