/* What serve.c needs of a machine, besides malloc, free, memset, strcmp and assert. */

#include <stddef.h>

enum { ROOM = 1 << 27 };

void receive(void *bytes, size_t count);
void reply(const void *bytes, size_t count);
void end_reply(void);

/* Answers requests for ever. The ROOM bytes below `end` are writable, and the memory after it faults. */
_Noreturn void serve(char *end);
