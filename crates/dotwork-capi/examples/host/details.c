// The parts of the API that the couriers do not need.
#include "host.h"

static const dw_field INTEGER[] = {{"value", 0, DW_TYPE_I32, 0}};

Fixture fixture(dw_runtime *runtime) {
    Fixture f;
    TRY(dw_world_create, runtime, 0, &f.world);
    dw_component_desc number = {"Number", 4, 4, INTEGER, 1, DW_COMPONENT_ENABLEABLE};
    dw_component_desc list = {"List", 4, 4, INTEGER, 1, DW_COMPONENT_BUFFER};
    TRY(dw_component_define, f.world, &number, &f.number);
    TRY(dw_component_define, f.world, &list, &f.list);
    TRY(dw_component_define, f.world, &(dw_component_desc){.name = "Mark"}, &f.mark);
    for (int32_t i = 0; i < 4; i++) {
        TRY(dw_entity_create, f.world, &VALUE(f.number, i), 1, &f.entities[i]);
    }
    return f;
}

dw_query query_of(dw_world world, dw_component component, dw_term_kind kind) {
    dw_query query;
    TRY(dw_query_create, world, &(dw_term){component, kind}, 1, 0, &query);
    return query;
}

int ignore_chunk(const dw_chunk *chunk, void *user) {
    (void)chunk, (void)user;
    return 0;
}

static int sum_numbers(const dw_chunk *chunk, void *user) {
    const int32_t *numbers = chunk->columns[0];
    for (size_t row = 0; numbers && row < chunk->count; row++) {
        *(int32_t *)user += numbers[row];
    }
    return 0;
}

static void terms_choose_entities(Fixture f) {
    dw_entity marked;
    TRY(dw_entity_create, f.world, &TAG(f.mark), 1, &marked);
    TRY(dw_entity_create, f.world, &TAG(DW_PREFAB), 1, NULL);
    TRY(dw_entity_create, f.world, &TAG(DW_DISABLED), 1, NULL);
    TRY(dw_entity_set_enabled, f.world, f.entities[2], f.number, false);
    bool enabled;
    TRY(dw_entity_is_enabled, f.world, f.entities[2], f.number, &enabled);
    CHECK(!enabled);

    struct { dw_term_kind kind; size_t count; int32_t sum; } cases[] = {
        {DW_TERM_READ, 3, 4},          {DW_TERM_WRITE, 3, 4},          {DW_TERM_WITH, 3, 0},
        {DW_TERM_READ_OPTIONAL, 5, 6}, {DW_TERM_WRITE_OPTIONAL, 5, 6}, {DW_TERM_WITHOUT, 2, 0},
        {DW_TERM_DISABLED, 1, 0},      {DW_TERM_PRESENT, 4, 0},        {DW_TERM_ABSENT, 1, 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        dw_query query = query_of(f.world, f.number, cases[i].kind);
        int32_t sum = 0;
        TRY(dw_query_each, query, sum_numbers, &sum);
        CHECK(count_of(query) == cases[i].count && sum == cases[i].sum);
    }

    dw_query either, all;
    dw_term any[] = {{f.number, DW_TERM_ANY}, {f.mark, DW_TERM_ANY}};
    TRY(dw_query_create, f.world, any, COUNT(any), 0, &either);
    TRY(dw_query_create, f.world, NULL, 0, DW_QUERY_INCLUDE_PREFABS | DW_QUERY_INCLUDE_DISABLED, &all);
    CHECK(count_of(either) == 4 && count_of(all) == 7);
    TRY(dw_entity_remove, f.world, marked, f.mark);
    CHECK(count_of(either) == 3);
}

static int count_rows(const dw_chunk *chunk, void *user) {
    *(size_t *)user += chunk->count;
    return 0;
}

static void change_filters_see_each_write_once(Fixture f) {
    dw_term terms[] = {{f.number, DW_TERM_WRITE}, {f.number, DW_TERM_CHANGED}};
    dw_query changed;
    size_t seen = 0;
    TRY(dw_query_create, f.world, terms, COUNT(terms), 0, &changed);
    TRY(dw_query_each, changed, ignore_chunk, NULL);
    CHECK(count_of(changed) == 0);
    int32_t nine = 9;
    TRY(dw_entity_set, f.world, f.entities[0], VALUE(f.number, nine));
    CHECK(count_of(changed) == 4);

    TRY(dw_system_add_each, changed, "watch", DW_GROUP_SIMULATION, count_rows, &seen);
    TRY(dw_world_update, f.world, 0);
    TRY(dw_world_update, f.world, 0);
    CHECK(seen == 4);
    TRY(dw_query_each, query_of(f.world, f.number, DW_TERM_WRITE), ignore_chunk, NULL);
    TRY(dw_world_update, f.world, 0);
    CHECK(seen == 8);
}

static void exact_filters_see_only_the_entities_that_were_written(Fixture f) {
    dw_component fuel;
    dw_component_desc desc = {"Fuel", 4, 4, INTEGER, 1, DW_COMPONENT_TRACKED};
    TRY(dw_component_define, f.world, &desc, &fuel);
    int32_t full = 9;
    for (size_t i = 0; i < 4; i++) {
        TRY(dw_entity_add, f.world, f.entities[i], VALUE(fuel, full));
    }
    dw_query added = query_of(f.world, fuel, DW_TERM_ADDED);
    dw_query written = query_of(f.world, fuel, DW_TERM_WRITTEN);
    CHECK(count_of(added) == 4 && count_of(written) == 4);
    TRY(dw_query_each, added, ignore_chunk, NULL);
    TRY(dw_query_each, written, ignore_chunk, NULL);

    TRY(dw_entity_set, f.world, f.entities[0], VALUE(fuel, full));
    CHECK(count_of(written) == 1);
    dw_query burn;
    dw_term terms[] = {{fuel, DW_TERM_WRITE}, {f.number, DW_TERM_DISABLED}};
    TRY(dw_query_create, f.world, terms, COUNT(terms), 0, &burn);
    TRY(dw_entity_set_enabled, f.world, f.entities[2], f.number, false);
    TRY(dw_query_each, burn, ignore_chunk, NULL);
    CHECK(count_of(added) == 0 && count_of(written) == 2);
}

static int grow_list(const dw_chunk *chunk, void *user) {
    (void)user;
    void *elements;
    TRY(dw_chunk_resize_buffer, chunk, 0, 0, 100, &elements);
    ((int32_t *)elements)[99] = 7;
    return 0;
}

static void buffers_grow_and_survive_a_save(Fixture f, dw_runtime *runtime) {
    int32_t three[] = {1, 2, 3}, read[100];
    size_t size;
    TRY(dw_entity_append, f.world, f.entities[0], VALUE(f.list, three));
    TRY(dw_entity_append, f.world, f.entities[0], VALUE(f.list, three));
    TRY(dw_entity_get, f.world, f.entities[0], f.list, NULL, 0, &size);
    CHECK(size == 2 * sizeof three);
    TRY(dw_entity_set, f.world, f.entities[0], VALUE(f.list, three[1]));
    TRY(dw_query_each, query_of(f.world, f.list, DW_TERM_WRITE), grow_list, NULL);

    // The other world loads first, and learns what a `List` is afterwards.
    dw_bytes save;
    dw_world other;
    dw_component list;
    TRY(dw_world_save, f.world, &save);
    TRY(dw_world_create, runtime, 0, &other);
    TRY(dw_world_load, other, save.data, save.size);
    dw_bytes_free(&save);
    dw_bytes_free(&save);
    dw_component_desc desc = {"List", 4, 4, INTEGER, 1, DW_COMPONENT_BUFFER};
    TRY(dw_component_define, other, &desc, &list);
    TRY(dw_entity_get, other, f.entities[0], list, read, sizeof read, NULL);
    CHECK(read[0] == 2 && read[1] == 0 && read[99] == 7);
    CHECK(hash_of(other) == hash_of(f.world));
}

static int defer_everything(const dw_chunk *chunk, void *user) {
    const Fixture *f = user;
    dw_entity copy;
    TRY(dw_defer_instantiate, chunk, f->entities[3], &copy);
    TRY(dw_defer_add, chunk, copy, TAG(f->mark));
    TRY(dw_defer_destroy, chunk, f->entities[0]);
    TRY(dw_defer_add, chunk, f->entities[0], TAG(f->mark));
    TRY(dw_defer_remove, chunk, f->entities[1], f->number);
    TRY(dw_defer_set_enabled, chunk, f->entities[2], f->number, false);
    return 0;
}

static void a_deferred_change_to_a_dead_entity_is_reported(Fixture f) {
    dw_query numbers = query_of(f.world, f.number, DW_TERM_READ);
    TRY(dw_query_each, numbers, defer_everything, &f);
    int32_t sum = 0;
    TRY(dw_query_each, numbers, sum_numbers, &sum);
    CHECK(sum == 3 + 3 && count_of(query_of(f.world, f.mark, DW_TERM_WITH)) == 1);
    dw_error reason;
    TRY(dw_world_take_skipped, f.world, &reason);
    CHECK(reason.code == DW_ERROR_NO_ENTITY && strstr(reason.message, "dw_defer_add"));
    TRY(dw_world_take_skipped, f.world, &reason);
    CHECK(reason.code == DW_OK);
}

static void cleanup_components_outlive_their_entity(Fixture f) {
    dw_component lease;
    dw_entity entity = f.entities[0];
    dw_component_desc desc = {.name = "Lease", .flags = DW_COMPONENT_CLEANUP};
    TRY(dw_component_define, f.world, &desc, &lease);
    TRY(dw_entity_add, f.world, entity, TAG(lease));
    TRY(dw_entity_destroy, f.world, entity);
    CHECK(has(f.world, entity, DW_DESTROYED) && !has(f.world, entity, f.number));
    TRY(dw_entity_remove, f.world, entity, lease);
    CHECK(!exists(f.world, entity));
}

static int spawn_one(dw_world world, float delta, void *user) {
    *(float *)user += delta;
    return dw_entity_create(world, NULL, 0, NULL, NULL);
}

static void systems_step_pause_and_leave(Fixture f) {
    float elapsed = 0;
    TRY(dw_world_set_fixed_step, f.world, 0.125f);
    TRY(dw_system_add, f.world, "spawn", DW_GROUP_FIXED_STEP, spawn_one, &elapsed);
    TRY(dw_world_update, f.world, 0.25f);
    TRY(dw_system_set_enabled, f.world, "spawn", false);
    TRY(dw_world_update, f.world, 0.25f);
    TRY(dw_system_set_enabled, f.world, "spawn", true);
    TRY(dw_world_update, f.world, 0.125f);
    TRY(dw_system_remove, f.world, "spawn");
    TRY(dw_world_update, f.world, 0.25f);
    size_t count;
    uint64_t frame;
    TRY(dw_world_entity_count, f.world, &count);
    TRY(dw_world_frame, f.world, &frame);
    CHECK(count == 4 + 3 && elapsed == 0.375f && frame == 4);
}

static void scenes_stream_from_memory(Fixture f, const char *scene_path) {
    char bytes[8192];
    FILE *file = fopen(scene_path, "rb");
    CHECK(file != NULL);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    CHECK(feof(file) && fclose(file) == 0);
    TRY(dw_scene_provide, f.world, "town", bytes, size);

    dw_entity first, second, east;
    TRY(dw_scene_load, f.world, "town", 2, 0, &first);
    for (int frame = 1; frame <= 2; frame++) {
        bool loaded;
        TRY(dw_world_update, f.world, 0);
        TRY(dw_scene_is_loaded, f.world, first, &loaded);
        CHECK(loaded == (frame == 2));
    }
    dw_local_transform place = {{1, 2, 3}, 1, {0, 0, 0, 1}};
    dw_local_to_world result;
    TRY(dw_entity_find, f.world, "East", &east);
    TRY(dw_entity_set, f.world, east, VALUE(DW_LOCAL_TRANSFORM, place));
    TRY(dw_world_update, f.world, 0);
    TRY(dw_entity_get, f.world, east, DW_LOCAL_TO_WORLD, &result, sizeof result, NULL);
    CHECK(result.matrix[13] == 2);

    dw_query placed = query_of(f.world, DW_LOCAL_TRANSFORM, DW_TERM_WITH);
    size_t per_scene = count_of(placed);
    TRY(dw_scene_load, f.world, "town", 0, DW_SCENE_NEW_INSTANCE, &second);
    CHECK(count_of(placed) == 2 * per_scene);
    TRY(dw_scene_unload, f.world, first);
    CHECK(count_of(placed) == per_scene && !exists(f.world, east));
    TRY(dw_scene_provide, f.world, "town", NULL, 0);
    REFUSED(DW_ERROR_NOT_FOUND, "town", dw_scene_load, f.world, "town", 0, DW_SCENE_NEW_INSTANCE, &first);
}

void check_details(dw_runtime *runtime, const char *scene_path) {
    terms_choose_entities(fixture(runtime));
    change_filters_see_each_write_once(fixture(runtime));
    exact_filters_see_only_the_entities_that_were_written(fixture(runtime));
    buffers_grow_and_survive_a_save(fixture(runtime), runtime);
    a_deferred_change_to_a_dead_entity_is_reported(fixture(runtime));
    cleanup_components_outlive_their_entity(fixture(runtime));
    systems_step_pause_and_leave(fixture(runtime));
    scenes_stream_from_memory(fixture(runtime), scene_path);
}
