// What the files of the example host share: checks, and shorthand for describing structs.
#ifndef HOST_H
#define HOST_H

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dotwork.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define VALUE(component, object) ((dw_value){(component), &(object), sizeof(object)})
#define TAG(component) ((dw_value){(component), NULL, 0})
#define FIELD(type, member, kind) {#member, offsetof(type, member), (kind), 0}
#define DESCRIBE(name, type, fields, flags) \
    (&(dw_component_desc){(name), sizeof(type), alignof(type), (fields), COUNT(fields), (flags)})
#define COMPONENT(type, fields) DESCRIBE(#type, type, fields, 0)
#define BUFFER(type, fields) DESCRIBE("Buffer<" #type ">", type, fields, DW_COMPONENT_BUFFER)

#define CHECK(condition) check((condition), #condition, "", __FILE__, __LINE__)

// Makes a call with a `dw_error` as its last argument, and expects a code and some words.
#define REFUSED(status, words, function, ...)                                                   \
    do {                                                                                        \
        dw_error error_ = {0};                                                                  \
        bool as_expected_ = function(__VA_ARGS__, &error_) == (status);                         \
        as_expected_ = as_expected_ && error_.code == (status) && strstr(error_.message, words); \
        check(as_expected_, #function " gives " #status, error_.message, __FILE__, __LINE__);   \
    } while (0)

#define TRY(...) REFUSED(DW_OK, "", __VA_ARGS__)

static inline void check(bool holds, const char *claim, const char *why, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: expected: %s\n%s\n", file, line, claim, why);
        abort();
    }
}

static inline bool same_entity(dw_entity a, dw_entity b) {
    return a.index == b.index && a.generation == b.generation;
}

static inline uint64_t hash_of(dw_world world) {
    uint64_t hash;
    TRY(dw_world_hash, world, &hash);
    return hash;
}

static inline size_t count_of(dw_query query) {
    size_t count;
    TRY(dw_query_count, query, &count);
    return count;
}

// A small world for checks: entities 0 to 3 have a `Number` of that value.
typedef struct {
    dw_world world;
    dw_component number;  // int32_t, enableable
    dw_component list;    // a buffer of int32_t
    dw_component mark;    // a tag
    dw_entity entities[4];
} Fixture;

Fixture fixture(dw_runtime *runtime);
dw_query query_of(dw_world world, dw_component component, dw_term_kind kind);
int ignore_chunk(const dw_chunk *chunk, void *user);

static inline bool has(dw_world world, dw_entity entity, dw_component component) {
    bool answer;
    TRY(dw_entity_has, world, entity, component, &answer);
    return answer;
}

static inline bool exists(dw_world world, dw_entity entity) {
    bool answer;
    TRY(dw_entity_exists, world, entity, &answer);
    return answer;
}

// Whether a list has exactly these entities. It frees the list.
static inline bool lists(dw_list *list, const dw_entity *expected, size_t count) {
    bool same = list->count == count && (count == 0 || !memcmp(list->items, expected, count * sizeof *expected));
    dw_list_free(list);
    return same;
}

void check_structure(dw_runtime *runtime);
void check_frames(dw_runtime *runtime);
void check_modules(dw_runtime *runtime, const char *stage_path);
void check_details(dw_runtime *runtime, const char *scene_path);
void check_refusals(const char *scene_path);

#endif
