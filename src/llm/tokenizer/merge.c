#include "llm/tokenizer/merge.h"

/* Two neighbours that could be joined. It goes stale when either joins another. */
typedef struct pair {
    uint32_t rank;
    int32_t start, bytes;
} pair;

typedef struct merging {
    const fulmen_tokenizer *tokenizer;
    fm_span word;
    int barred;
    fm_piece *pieces;
    pair *heap;
    int64_t waiting;
} merging;

static bool precedes(pair x, pair y) {
    return ((uint64_t)x.rank << 32 | (uint32_t)x.start) <
           ((uint64_t)y.rank << 32 | (uint32_t)y.start);
}

static void push(merging *job, pair added) {
    int64_t at = job->waiting++;
    for (; at > 0 && precedes(added, job->heap[(at - 1) / 2]); at = (at - 1) / 2)
        job->heap[at] = job->heap[(at - 1) / 2];
    job->heap[at] = added;
}

static pair pop(merging *job) {
    pair *heap = job->heap;
    const pair best = heap[0], last = heap[--job->waiting];
    int64_t at = 0;
    for (int64_t child = 1; child < job->waiting; at = child, child = 2 * at + 1) {
        if (child + 1 < job->waiting && precedes(heap[child + 1], heap[child])) child++;
        if (!precedes(heap[child], last)) break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return best;
}

/* Negative if the two may not be joined. */
static int64_t rank_of(const merging *job, fm_span joined, int64_t cut) {
    const fulmen_tokenizer *tokenizer = job->tokenizer;
    const bool by_score = !tokenizer->has_merges;
    const fulmen_token token = by_score || job->barred ? fm_find_token(tokenizer, joined) : -1;
    if (token >= 0 && tokenizer->entries[token].traits & job->barred) return -1;
    if (!by_score) return fm_table_find(&tokenizer->merges, joined, cut);
    return token < 0 ? -1 : (int64_t)tokenizer->entries[token].rank;
}

/* The length of the piece at `start` together with the next, or 0 if either is missing. */
static int32_t pair_bytes(const merging *job, int32_t start) {
    const int32_t left = start < 0 ? 0 : job->pieces[start].bytes;
    return left == 0 || start + left == job->word.bytes ? 0
                                                        : left + job->pieces[start + left].bytes;
}

static void offer(merging *job, int32_t start) {
    const int32_t bytes = pair_bytes(job, start);
    if (bytes == 0) return;
    const int64_t rank =
        rank_of(job, fm_slice(job->word, start, start + bytes), job->pieces[start].bytes);
    if (rank >= 0) push(job, (pair){(uint32_t)rank, start, bytes});
}

/* A byte that is no part of a character is a piece of its own. */
static int32_t first_piece_bytes(fm_span word, int64_t start) {
    return (int32_t)fm_max(1, fm_character_bytes(fm_slice(word, start, word.bytes)));
}

/* The heap starts with under one pair a character, and each join adds at most one more. */
int64_t fm_merge_memory(fm_span spelled) {
    return spelled.bytes * (int64_t)(sizeof(fm_piece) + 2 * sizeof(pair));
}

const fm_piece *fm_merge(const fulmen_tokenizer *tokenizer, fm_span spelled, int barred,
                         void *memory) {
    fm_piece *pieces = memory;
    merging job = {tokenizer, spelled, barred, pieces, (pair *)(pieces + spelled.bytes), 0};
    for (int32_t at = 0, previous = -1; at < spelled.bytes; previous = at, at += pieces[at].bytes) {
        pieces[at] = (fm_piece){first_piece_bytes(spelled, at), previous};
        offer(&job, previous);
    }
    while (job.waiting > 0) {
        const pair best = pop(&job);
        if (pair_bytes(&job, best.start) != best.bytes) continue;
        fm_piece *left = &pieces[best.start];
        pieces[best.start + left->bytes].bytes = 0;
        left->bytes = best.bytes;
        if (best.start + best.bytes < spelled.bytes)
            pieces[best.start + best.bytes].previous = best.start;
        offer(&job, left->previous);
        offer(&job, best.start);
    }
    return pieces;
}
