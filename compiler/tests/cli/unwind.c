// Walks the stack from inside LOOP, which asks for memory, and wants its caller's registers back as they were.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(__aarch64__)
#define REGISTERS(X) X(x19, 19) X(x20, 20) X(x21, 21) X(x22, 22) X(x23, 23) X(x24, 24) X(x27, 27) X(x28, 28)
#elif defined(_WIN32)
#define REGISTERS(X) X(rbx, Rbx) X(r12, R12) X(r13, R13) X(r14, R14) X(r15, R15)
#define VECTORS(X) X(xmm6, Xmm6) X(xmm7, Xmm7) X(xmm10, Xmm10) X(xmm15, Xmm15)
#else
#define REGISTERS(X) X(rbx, 3) X(r12, 12) X(r13, 13) X(r14, 14) X(r15, 15)
#endif
#ifndef VECTORS
#define VECTORS(X)
#endif

#define RESERVE(name, number) register uintptr_t name __asm__(#name);
#define RESERVE_VECTOR(name, number) register double name __asm__(#name);
REGISTERS(RESERVE)
VECTORS(RESERVE_VECTOR)

int32_t LOOP(char **args, intptr_t *dimensions, intptr_t *steps, void *context);
static void caller(void);

static void finish(int wrong) {
    printf("%d wrong\n", wrong);
    exit(0);
}

#ifdef _WIN32
#include <windows.h>

static void *allocate(void *context, size_t bytes) {
    CONTEXT frame;
    DWORD64 base, established;
    void *data;
    RtlCaptureContext(&frame);
    for (RUNTIME_FUNCTION *function; (function = RtlLookupFunctionEntry(frame.Rip, &base, NULL));) {
        int mark = 100, wrong = 0;
#define CHECK(name, field) wrong += frame.field != (DWORD64)mark++;
#define CHECK_VECTOR(name, field) wrong += *(double *)&frame.field != mark++;
        REGISTERS(CHECK) VECTORS(CHECK_VECTOR)
        if (base + function->BeginAddress == (DWORD64)caller) finish(wrong);
        RtlVirtualUnwind(0, base, frame.Rip, function, &frame, &data, &established, NULL);
    }
    exit(1);
}
#else
#include <unwind.h>

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *unused) {
    if (_Unwind_GetRegionStart(frame) != (uintptr_t)caller) return _URC_NO_REASON;
    int mark = 100, wrong = 0;
#define CHECK(name, number) wrong += _Unwind_GetGR(frame, number) != (uintptr_t)mark++;
    REGISTERS(CHECK)
    finish(wrong);
    return _URC_END_OF_STACK;
}

static void *allocate(void *context, size_t bytes) {
    _Unwind_Backtrace(visit, NULL);
    exit(1);
}
#endif

static void caller(void) {
    static double x[5000], y[5000];
    static char *args[] = {(char *)x, (char *)y};
    static intptr_t dimensions[] = {1, 5000}, steps[] = {0, 0, 8, 8};
    static struct {
        size_t size;
        int64_t details[2];
        void *(*allocate)(void *, size_t), *release, *parallel;
    } context = {sizeof context, {0}, allocate};
    int mark = 100;
#define SET(name, number) name = mark++;
    REGISTERS(SET) VECTORS(SET)
    LOOP(args, dimensions, steps, &context);
    exit(2);
}

int main(void) { caller(); }
