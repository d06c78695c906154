/* A machine that is a bare PC, with the little of C's library that serve.c and the object call. */

#include <assert.h>
#include <stdint.h>

#include "machine.h"

/* How many variants the object's entry points think that this CPU runs. They call the last of those. */
int usable_variants(void);

int main(void) {
    assert(usable_variants() == 4);
    serve((char *)(1L << 36));
}

static void out(uint16_t port, uint8_t byte) {
    __asm__ volatile("out %0, %1" : : "a"(byte), "d"(port));
}

static uint8_t in(uint16_t port) {
    uint8_t byte;
    __asm__ volatile("in %1, %0" : "=a"(byte) : "d"(port));
    return byte;
}

/* Messages. Each starts at the first sector of an ATA disk. */

enum { DATA = 0x1F0, COUNT = 0x1F2, ADDRESS = 0x1F3, COMMAND = 0x1F7, STATUS = 0x1F7 };
enum { READ = 0x20, WRITE = 0x30, BUSY = 0x80, FAILED = 1, SECTOR = 512 };

static char sector[SECTOR];
static size_t received, replied;

static void wait_for_disk(void) {
    while (in(STATUS) & BUSY) {}
    assert(!(in(STATUS) & FAILED));
}

/* Reads or writes the sector that holds a position. */
static void transfer(uint8_t command, size_t position) {
    uint32_t linear_address = 0xE0000000 | position / SECTOR;
    for (int n = 0; n < 4; n++) out(ADDRESS + n, linear_address >> 8 * n);
    out(COUNT, 1);
    out(COMMAND, command);
    wait_for_disk();
    char *bytes = sector;
    size_t words = SECTOR / 4;
    if (command == READ) __asm__ volatile("rep insl" : "+D"(bytes), "+c"(words) : "d"(DATA) : "memory");
    else __asm__ volatile("rep outsl" : "+S"(bytes), "+c"(words) : "d"(DATA) : "memory");
    wait_for_disk();
}

/* Copies as much of `count` as the sector has after `*position`, and gives that amount. */
static size_t copy(void *to, const void *from, size_t count, size_t *position) {
    size_t rest = SECTOR - *position % SECTOR, amount = count < rest ? count : rest, left = amount;
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(left) : : "memory");
    *position += amount;
    return amount;
}

void receive(void *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        if (received % SECTOR == 0) transfer(READ, received);
        done += copy(bytes + done, sector + received % SECTOR, count - done, &received);
    }
}

void reply(const void *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        done += copy(sector + replied % SECTOR, bytes + done, count - done, &replied);
        if (replied % SECTOR == 0) transfer(WRITE, replied - 1);
    }
}

void end_reply(void) {
    transfer(WRITE, replied);
    received = replied = 0;
    __asm__ volatile("xchg %bx, %bx");
}

/* C's library. The heap is a stack: a freed block is used again once those above it are free too. */

typedef struct block {
    _Alignas(16) struct block *below;
    size_t units;
    int is_free;
} block;

static block heap[(96 << 20) / sizeof(block)], *top = heap;

void *malloc(size_t bytes) {
    block *next = top + 1 + top->units;
    size_t units = bytes / sizeof(block) + 1;
    if (next - heap + units >= sizeof heap / sizeof(block)) return NULL;
    *next = (block){top, units, 0};
    top = next;
    return top + 1;
}

void free(void *bytes) {
    if (bytes) ((block *)bytes)[-1].is_free = 1;
    while (top->is_free) top = top->below;
}

void *memset(void *bytes, int value, size_t count) {
    void *next = bytes;
    __asm__ volatile("rep stosb" : "+D"(next), "+c"(count) : "a"(value) : "memory");
    return bytes;
}

int strcmp(const char *x, const char *y) {
    while (*x && *x == *y) x++, y++;
    return *x - *y;
}

static void print(const char *text) {
    while (*text) out(0xE9, *text++);
}

void __assert_fail(const char *claim, const char *file, unsigned line, const char *function) {
    print("this does not hold: ");
    print(claim);
    print("\n");
    __builtin_trap();
}
