// Bad input gets a code and a message, and changes nothing.
#include <math.h>

#include "host.h"

static void null_handles_and_pointers(Fixture f) {
    uint64_t before = hash_of(f.world);
    dw_world world;
    dw_component component;
    REFUSED(DW_ERROR_NULL, "`runtime`", dw_world_create, NULL, 0, &world);
    REFUSED(DW_ERROR_NULL, "handle", dw_world_update, (dw_world){0}, 0);
    REFUSED(DW_ERROR_NULL, "handle", dw_query_each, (dw_query){0}, ignore_chunk, NULL);
    REFUSED(DW_ERROR_NULL, "handle", dw_snapshot_restore, (dw_snapshot){0});
    REFUSED(DW_ERROR_NO_ENTITY, "null", dw_entity_destroy, f.world, (dw_entity){0});
    REFUSED(DW_ERROR_NULL, "`component`", dw_entity_remove, f.world, f.entities[0], 0);
    REFUSED(DW_ERROR_NULL, "`chunk`", dw_defer_destroy, NULL, f.entities[0]);
    REFUSED(DW_ERROR_NULL, "`hash`", dw_world_hash, f.world, NULL);
    REFUSED(DW_ERROR_NULL, "`desc`", dw_component_define, f.world, NULL, &component);
    REFUSED(DW_ERROR_NULL, "`values`", dw_entity_create, f.world, NULL, 1, NULL);
    REFUSED(DW_ERROR_NULL, "`data`", dw_entity_set, f.world, f.entities[0], (dw_value){f.number, NULL, 4});
    REFUSED(DW_ERROR_NULL, "`data`", dw_entity_get, f.world, f.entities[0], f.number, NULL, 4, NULL);
    REFUSED(DW_ERROR_NULL, "`callback`", dw_system_add, f.world, "none", DW_GROUP_LATE, NULL, NULL);
    REFUSED(DW_ERROR_NULL, "`path`", dw_world_load_file, f.world, NULL);
    CHECK(dw_world_update((dw_world){0}, 0, NULL) == DW_ERROR_NULL);
    CHECK(hash_of(f.world) == before);
}

static void stale_handles(Fixture f, dw_runtime *runtime) {
    // Each handle's place is taken again before it is tried.
    TRY(dw_entity_destroy, f.world, f.entities[0]);
    TRY(dw_entity_create, f.world, NULL, 0, NULL);
    REFUSED(DW_ERROR_NO_ENTITY, "no such entity", dw_entity_add, f.world, f.entities[0], TAG(f.mark));

    dw_query old_query = query_of(f.world, f.number, DW_TERM_READ);
    TRY(dw_query_destroy, old_query);
    dw_query query = query_of(f.world, f.number, DW_TERM_READ);
    REFUSED(DW_ERROR_STALE, "query", dw_query_each, old_query, ignore_chunk, NULL);
    REFUSED(DW_ERROR_STALE, "query", dw_query_destroy, old_query);

    dw_snapshot old_snapshot, snapshot;
    TRY(dw_snapshot_take, f.world, &old_snapshot);
    TRY(dw_snapshot_destroy, old_snapshot);
    TRY(dw_snapshot_take, f.world, &snapshot);
    REFUSED(DW_ERROR_STALE, "snapshot", dw_snapshot_restore, old_snapshot);

    TRY(dw_world_destroy, f.world);
    fixture(runtime);
    REFUSED(DW_ERROR_STALE, "world", dw_world_update, f.world, 0);
    REFUSED(DW_ERROR_STALE, "world", dw_world_destroy, f.world);
    REFUSED(DW_ERROR_STALE, "world", dw_query_each, query, ignore_chunk, NULL);
    REFUSED(DW_ERROR_STALE, "world", dw_snapshot_restore, snapshot);
}

static void bad_components(Fixture f) {
    dw_field overlapping[] = {{"a", 0, DW_TYPE_U32, 0}, {"b", 2, DW_TYPE_U8, 0}};
    dw_field outside[] = {{"a", SIZE_MAX, DW_TYPE_U32, UINT32_MAX}};
    dw_field unknown[] = {{"a", 0, 99, 0}};
    struct { dw_component_desc desc; const char *words; } cases[] = {
        {{"Bad", 4, 4, overlapping, 2, 0}, "overlaps"},
        {{"Bad", 4, 4, outside, 1, 0}, "ends at byte"},
        {{"Bad", 4, 4, unknown, 1, 0}, "kind 99"},
        {{"Bad", 6, 3, NULL, 0, 0}, "alignment 3"},
        {{"Bad", 6, 4, NULL, 0, 0}, "size 6"},
        {{"Bad", SIZE_MAX, 1, NULL, 0, 0}, "`size`"},
        {{"Bad", 4, 4, NULL, 0, 64}, "0x40"},
        {{"Bad", 0, 0, NULL, 0, DW_COMPONENT_BUFFER}, "at least one byte"},
        {{.name = ""}, "empty"},
        {{.name = "\xff"}, "UTF-8"},
        {{.name = "Number"}, "another component"},
        {{.name = "Parent"}, "another component"},
        {{.name = "Mark", .flags = DW_COMPONENT_ENABLEABLE}, "another component"},
    };
    dw_component component;
    for (size_t i = 0; i < COUNT(cases); i++) {
        REFUSED(DW_ERROR_ARGUMENT, cases[i].words, dw_component_define, f.world, &cases[i].desc, &component);
    }
    TRY(dw_component_define, f.world, &(dw_component_desc){.name = "Mark"}, &component);
    CHECK(component == f.mark);
}

static void bad_arguments(Fixture f, dw_runtime *runtime) {
    uint64_t before = hash_of(f.world);
    dw_entity entity = f.entities[0];
    int16_t small = 0;
    size_t size;
    dw_value twice[] = {TAG(f.mark), TAG(f.mark)};
    REFUSED(DW_ERROR_ARGUMENT, "4 bytes, not 2", dw_entity_set, f.world, entity, VALUE(f.number, small));
    REFUSED(DW_ERROR_ARGUMENT, "multiple of 4", dw_entity_append, f.world, entity, VALUE(f.list, small));
    REFUSED(DW_ERROR_ARGUMENT, "not a buffer", dw_entity_append, f.world, entity, TAG(f.mark));
    REFUSED(DW_ERROR_ARGUMENT, "4 bytes", dw_entity_get, f.world, entity, f.number, &small, 2, &size);
    CHECK(size == 4);
    REFUSED(DW_ERROR_ARGUMENT, "twice", dw_entity_create, f.world, twice, 2, NULL);
    REFUSED(DW_ERROR_ARGUMENT, "component 999", dw_entity_add, f.world, entity, TAG(999));
    REFUSED(DW_ERROR_ARGUMENT, "destruction", dw_entity_add, f.world, entity, TAG(DW_DESTROYED));
    REFUSED(DW_ERROR_ARGUMENT, "ENABLEABLE", dw_entity_set_enabled, f.world, entity, f.mark, false);
    REFUSED(DW_ERROR_ARGUMENT, "`count`", dw_entity_instantiate, f.world, entity, SIZE_MAX, NULL);
    REFUSED(DW_ERROR_NO_COMPONENT, "`Mark`", dw_entity_set, f.world, entity, TAG(f.mark));
    REFUSED(DW_ERROR_NO_COMPONENT, "`Prefab`", dw_entity_set, f.world, entity, TAG(DW_PREFAB));
    REFUSED(DW_ERROR_NOT_FOUND, "Nobody", dw_entity_find, f.world, "Nobody", &entity);

    dw_world world;
    REFUSED(DW_ERROR_ARGUMENT, "`workers`", dw_world_create, runtime, SIZE_MAX, &world);
    REFUSED(DW_ERROR_ARGUMENT, "NaN", dw_world_update, f.world, NAN);
    REFUSED(DW_ERROR_ARGUMENT, "-1", dw_world_update, f.world, -1);
    REFUSED(DW_ERROR_ARGUMENT, "fixed step", dw_world_set_fixed_step, f.world, 0);

    dw_query query = query_of(f.world, f.number, DW_TERM_READ);
    dw_term aliasing[] = {{f.number, DW_TERM_READ}, {f.number, DW_TERM_WRITE_OPTIONAL}};
    REFUSED(DW_ERROR_ARGUMENT, "one column", dw_query_create, f.world, aliasing, 2, 0, &query);
    REFUSED(DW_ERROR_ARGUMENT, "kind 0", dw_query_create, f.world, &(dw_term){f.mark, 0}, 1, 0, &query);
    REFUSED(DW_ERROR_ARGUMENT, "DW_GROUP_", dw_system_add_each, query, "a", 0, ignore_chunk, NULL);
    TRY(dw_system_add_each, query, "a", DW_GROUP_LATE, ignore_chunk, NULL);
    REFUSED(DW_ERROR_ARGUMENT, "another system", dw_system_add_each, query, "a", DW_GROUP_LATE, ignore_chunk, NULL);
    REFUSED(DW_ERROR_NOT_FOUND, "`b`", dw_system_remove, f.world, "b");
    CHECK(hash_of(f.world) == before);
}

static void bad_files(Fixture f, const char *scene_path) {
    dw_bytes save;
    dw_entity scene;
    TRY(dw_world_save, f.world, &save);
    TRY(dw_entity_destroy, f.world, f.entities[0]);
    uint64_t before = hash_of(f.world);
    for (size_t i = 0; i < save.size; i++) {
        REFUSED(DW_ERROR_DATA, "", dw_world_load, f.world, save.data, i);
        save.data[i] ^= 0x10;
        REFUSED(DW_ERROR_DATA, "", dw_world_load, f.world, save.data, save.size);
        save.data[i] ^= 0x10;
    }
    REFUSED(DW_ERROR_DATA, "scene", dw_world_load_file, f.world, scene_path);
    REFUSED(DW_ERROR_NOT_FOUND, "absent.dws", dw_world_load_file, f.world, "absent.dws");
    REFUSED(DW_ERROR_NOT_FOUND, "no scene", dw_scene_unload, f.world, f.entities[1]);
    CHECK(hash_of(f.world) == before);

    TRY(dw_scene_provide, f.world, "a save", save.data, save.size);
    REFUSED(DW_ERROR_DATA, "a save", dw_scene_load, f.world, "a save", 0, 0, &scene);
    TRY(dw_scene_load, f.world, "a save", 1, 0, &scene);
    REFUSED(DW_ERROR_DATA, "a save", dw_world_update, f.world, 0);
    dw_bytes_free(&save);
}

typedef struct {
    Fixture f;
    dw_runtime *runtime;
    dw_query query;
    dw_snapshot snapshot;
    dw_world other;
} Intruder;

static void try_to_replace_the_world(Intruder *in) {
    dw_bytes save;
    REFUSED(DW_ERROR_BUSY, "", dw_world_update, in->f.world, 0);
    REFUSED(DW_ERROR_BUSY, "", dw_world_save, in->f.world, &save);
    REFUSED(DW_ERROR_BUSY, "", dw_snapshot_restore, in->snapshot);
    REFUSED(DW_ERROR_BUSY, "", dw_world_destroy, in->f.world);
    REFUSED(DW_ERROR_BUSY, "", dw_runtime_destroy, &in->runtime);
    TRY(dw_world_update, in->other, 0);
}

static int intrude_from_chunk(const dw_chunk *chunk, void *user) {
    Intruder *in = user;
    dw_entity entity = chunk->entities[0];
    int32_t number;
    void *elements;
    size_t count;
    try_to_replace_the_world(in);
    REFUSED(DW_ERROR_BUSY, "dw_defer_", dw_entity_destroy, in->f.world, entity);
    REFUSED(DW_ERROR_BUSY, "", dw_query_each, in->query, ignore_chunk, NULL);
    REFUSED(DW_ERROR_BUSY, "", dw_query_destroy, in->query);
    REFUSED(DW_ERROR_BUSY, "written", dw_chunk_lookup, chunk, entity, in->f.number, &number, 4, NULL);
    REFUSED(DW_ERROR_ARGUMENT, "term 0", dw_chunk_buffer, chunk, 0, 0, &elements, &count);
    REFUSED(DW_ERROR_ARGUMENT, "term 2", dw_chunk_buffer, chunk, 2, 0, &elements, &count);
    REFUSED(DW_ERROR_ARGUMENT, "`row`", dw_chunk_buffer, chunk, 1, chunk->count, &elements, &count);
    REFUSED(DW_ERROR_ARGUMENT, "only read", dw_chunk_resize_buffer, chunk, 1, 0, 1, &elements);
    REFUSED(DW_ERROR_NO_ENTITY, "null", dw_defer_destroy, chunk, (dw_entity){0});
    return 7;
}

static int intrude_from_system(dw_world world, float delta, void *user) {
    (void)delta;
    Intruder *in = user;
    try_to_replace_the_world(in);
    REFUSED(DW_ERROR_CALLBACK, "returned 7", dw_query_each, in->query, intrude_from_chunk, in);
    TRY(dw_system_remove, world, "whole");
    return 8;
}

static void callbacks_that_re_enter(Fixture f, dw_runtime *runtime) {
    Intruder in = {.f = f, .runtime = runtime, .other = fixture(runtime).world};
    dw_term terms[] = {{f.number, DW_TERM_WRITE}, {f.list, DW_TERM_READ}};
    TRY(dw_entity_add, f.world, f.entities[0], TAG(f.list));
    TRY(dw_query_create, f.world, terms, COUNT(terms), 0, &in.query);
    TRY(dw_snapshot_take, f.world, &in.snapshot);
    uint64_t before = hash_of(f.world);
    REFUSED(DW_ERROR_CALLBACK, "returned 7", dw_query_each, in.query, intrude_from_chunk, &in);

    TRY(dw_system_add_each, in.query, "each", DW_GROUP_SIMULATION, intrude_from_chunk, &in);
    TRY(dw_system_add, f.world, "whole", DW_GROUP_SIMULATION, intrude_from_system, &in);
    REFUSED(DW_ERROR_CALLBACK, "returned 7\nin `whole`: the callback returned 8", dw_world_update, f.world, 0);
    TRY(dw_system_remove, f.world, "each");
    TRY(dw_world_update, f.world, 0);
    CHECK(hash_of(f.world) == before);
}

static int intrude_from_dying_world(const dw_chunk *chunk, void *user) {
    (void)chunk;
    Intruder *in = user;
    REFUSED(DW_ERROR_BUSY, "", dw_runtime_destroy, &in->runtime);
    REFUSED(DW_ERROR_STALE, "", dw_world_update, in->f.world, 0);
    in->other = fixture(in->runtime).world;
    return 0;
}

static void hooks_of_a_dying_world_cannot_destroy_the_runtime(void) {
    Intruder in = {0};
    TRY(dw_runtime_create, &in.runtime);
    in.f = fixture(in.runtime);
    TRY(dw_hook_add, in.f.world, in.f.number, DW_HOOK_REMOVE, intrude_from_dying_world, &in, NULL);
    TRY(dw_world_destroy, in.f.world);
    TRY(dw_world_update, in.other, 0);

    in.f = fixture(in.runtime);
    TRY(dw_hook_add, in.f.world, in.f.number, DW_HOOK_REMOVE, intrude_from_dying_world, &in, NULL);
    TRY(dw_runtime_destroy, &in.runtime);
    CHECK(in.runtime == NULL);
}

void check_refusals(const char *scene_path) {
    dw_runtime *runtime;
    TRY(dw_runtime_create, &runtime);
    null_handles_and_pointers(fixture(runtime));
    stale_handles(fixture(runtime), runtime);
    bad_components(fixture(runtime));
    bad_arguments(fixture(runtime), runtime);
    bad_files(fixture(runtime), scene_path);
    callbacks_that_re_enter(fixture(runtime), runtime);
    TRY(dw_runtime_destroy, &runtime);
    REFUSED(DW_ERROR_NULL, "`*runtime`", dw_runtime_destroy, &runtime);
    hooks_of_a_dying_world_cannot_destroy_the_runtime();
}
