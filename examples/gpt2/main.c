/* Continues prompts with distilgpt2, whose weights stay in their mapped file. README.md says how to build it.
 *
 * Each line of input is a prompt's tokens. Each line of output is the likeliest tokens to follow, and after a tab the
 * seconds for the first of them and for each of the others. */
#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "device.h"

enum { LAYERS = 6, HEAD = 64 };

/* Half a layer: a normalisation, and two products with their biases. */
typedef struct {
    kernelrt_array gain, shift, w_in, b_in, w_out, b_out;
} Half;

static kernelrt_array words, places, final_gain, final_shift, state, caches[LAYERS];
static Half attentions[LAYERS], perceptrons[LAYERS];
static size_t cache_shape[4];

static void check(kernelrt_status status) { require(status == KERNELRT_OK, kernelrt_error()); }

/* `layer` is -1 for what belongs to none. */
static kernelrt_array load(const char *file, int layer, const char *name, const char *part) {
    char location[4096], prefix[16] = "";
    if (layer >= 0) snprintf(prefix, sizeof prefix, "h.%d.", layer);
    int length = snprintf(location, sizeof location, "%s:transformer.%s%s.%s", file, prefix, name, part);
    require(length < (int)sizeof location, "the path is too long");
    kernelrt_array array;
    check(map_array(location, &array));
    return array;
}

static Half load_half(const char *file, int layer, const char *norm, const char *in, const char *out) {
    return (Half){load(file, layer, norm, "weight"), load(file, layer, norm, "bias"), load(file, layer, in, "weight"),
                  load(file, layer, in, "bias"), load(file, layer, out, "weight"), load(file, layer, out, "bias")};
}

static void load_model(const char *file) {
    words = load(file, -1, "wte", "weight");
    places = load(file, -1, "wpe", "weight");
    final_gain = load(file, -1, "ln_f", "weight");
    final_shift = load(file, -1, "ln_f", "bias");
    require(places.rank == 2 && places.length > 0 && places.dtype == KERNELRT_FLOAT32, "wpe is no matrix of float32");
    require(words.rank == 2 && words.shape[1] == places.shape[1] && words.dtype == places.dtype, "wte is unlike wpe");
    check(make_array(2, places.shape, &state));
    cache_shape[0] = 2, cache_shape[1] = places.shape[1] / HEAD, cache_shape[2] = places.shape[0], cache_shape[3] = HEAD;
    for (int i = 0; i < LAYERS; i++) {
        attentions[i] = load_half(file, i, "ln_1", "attn.c_attn", "attn.c_proj");
        perceptrons[i] = load_half(file, i, "ln_2", "mlp.c_fc", "mlp.c_proj");
        check(make_array(4, cache_shape, &caches[i]));
    }
}

/* A view of one row of a matrix. */
static kernelrt_array row(kernelrt_array matrix, size_t n) {
    kernelrt_array view;
    check(view_array(matrix, (ptrdiff_t)(n * matrix.shape[1] * sizeof(float)), 1, &matrix.shape[1], NULL, &view));
    return view;
}

/* Takes in some tokens, of which the first has a position of `start`. */
static int64_t next_token(const int64_t *tokens, size_t count, size_t start) {
    for (size_t i = 0; i < count; i++) {
        kernelrt_array rows[] = {row(words, (size_t)tokens[i]), row(places, start + i), row(state, i)};
        check(CALL(embed, rows[0], rows[1], rows[2]));
        for (int n = 0; n < 3; n++) kernelrt_free(&rows[n]);
    }
    const size_t x_shape[] = {count, places.shape[1]}, seen_shape[] = {2, cache_shape[1], start + count, HEAD};
    const ptrdiff_t key = HEAD * sizeof(float), head = key * (ptrdiff_t)cache_shape[2];
    const ptrdiff_t strides[] = {head * (ptrdiff_t)cache_shape[1], head, key, sizeof(float)};
    kernelrt_array x, seen;
    check(view_array(state, 0, 2, x_shape, NULL, &x));
    for (int i = 0; i < LAYERS; i++) {
        Half *a = &attentions[i], *p = &perceptrons[i];
        check(view_array(caches[i], 0, 4, seen_shape, strides, &seen));
        check(CALL(attend, x, seen, a->gain, a->shift, a->w_in, a->b_in, a->w_out, a->b_out));
        check(CALL(feed_forward, x, p->gain, p->shift, p->w_in, p->b_in, p->w_out, p->b_out));
        kernelrt_free(&seen);
    }
    int64_t token;
    check(CALL(next_token, x, final_gain, final_shift, words, kernelrt_scalar(KERNELRT_INT64, &token)));
    kernelrt_free(&x);
    return token;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Gives how many there are. */
static size_t parse_tokens(char *line, int64_t *tokens, size_t room) {
    size_t count = 0;
    for (char *end;; line = end) {
        int64_t token = strtoll(line, &end, 10);
        if (end == line) break;
        require(count < room, "the prompt and what follows do not fit the model's context");
        require(token >= 0 && (size_t)token < words.shape[0], "the model has no such token");
        tokens[count++] = token;
    }
    require(count > 0 && strspn(line, " \r\n") == strlen(line), "a prompt is some numbers with spaces between");
    return count;
}

int main(int argc, char **argv) {
    int wanted = argc == 3 ? atoi(argv[2]) : 0;
    require(wanted > 0, "give the path of model.safetensors, and how many tokens to add to each prompt");
    check(open_device());
    load_model(argv[1]);
    size_t context = places.shape[0], capacity = 0;
    require((size_t)wanted < context, "so many tokens do not fit the model's context");
    int64_t *tokens = calloc(context, sizeof *tokens);
    require(tokens != NULL, "there is no memory for the tokens");
    char *line = NULL;
    while (getline(&line, &capacity, stdin) > 0) {
        size_t given = parse_tokens(line, tokens, context - (size_t)wanted);
        double start = now();
        tokens[given] = next_token(tokens, given, 0);
        double first = now();
        for (size_t i = given; i + 1 < given + (size_t)wanted; i++) tokens[i + 1] = next_token(&tokens[i], 1, i);
        double each = wanted > 1 ? (now() - first) / (wanted - 1) : 0;
        for (int i = 0; i < wanted; i++) printf(i > 0 ? " %" PRId64 : "%" PRId64, tokens[given + (size_t)i]);
        printf("\t%g %g\n", first - start, each);
        fflush(stdout);
    }
    free(line);
    free(tokens);
    return 0;
}
