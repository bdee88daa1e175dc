// Events, removals, the order of systems, time, random numbers, the host's threads and checksums.
#include <pthread.h>
#include <stdatomic.h>

#include "host.h"

typedef struct {
    dw_entity spark;
    int32_t damage;
} Hit;

static const dw_field HIT[] = {FIELD(Hit, spark, DW_TYPE_ENTITY), FIELD(Hit, damage, DW_TYPE_I32)};

static int send_hits(const dw_chunk *chunk, void *user) {
    const int32_t *numbers = chunk->columns[0];
    for (size_t row = 0; row < chunk->count; row++) {
        Hit hit = {.damage = numbers[row]};
        TRY(dw_defer_create, chunk, NULL, 0, &hit.spark);
        TRY(dw_defer_send, chunk, VALUE(*(dw_component *)user, hit));
    }
    return 0;
}

static size_t unread(dw_world world, const char *reader, dw_component event) {
    dw_list events;
    TRY(dw_events_read, world, reader, event, &events);
    size_t count = events.count;
    dw_list_free(&events);
    return count;
}

static void events_wait_for_each_reader(Fixture f, dw_runtime *runtime) {
    dw_component hit;
    TRY(dw_component_define, f.world, COMPONENT(Hit, HIT), &hit);
    CHECK(unread(f.world, "slow", hit) == 0);
    TRY(dw_query_each, query_of(f.world, f.number, DW_TERM_READ), send_hits, &hit);
    TRY(dw_event_send, f.world, TAG(f.mark));
    REFUSED(DW_ERROR_ARGUMENT, "cannot be an event", dw_event_send, f.world, TAG(f.list));
    CHECK(unread(f.world, "quick", hit) == 4 && unread(f.world, "quick", hit) == 0);
    CHECK(unread(f.world, "quick", f.mark) == 1);
    for (int frame = 0; frame < 5; frame++) {
        TRY(dw_world_update, f.world, 0);
    }

    // A later version of the game has a wider struct, and loads a save in which the events wait.
    typedef struct { int64_t damage; dw_entity shooter, spark; } WideHit;
    dw_field wide[] = {
        FIELD(WideHit, damage, DW_TYPE_I64),
        FIELD(WideHit, shooter, DW_TYPE_ENTITY),
        FIELD(WideHit, spark, DW_TYPE_ENTITY),
    };
    dw_bytes save;
    dw_world later;
    dw_list events;
    dw_component wide_hit;
    TRY(dw_world_save, f.world, &save);
    TRY(dw_world_create, runtime, 0, &later);
    TRY(dw_world_load, later, save.data, save.size);
    dw_bytes_free(&save);
    TRY(dw_component_define, later, DESCRIBE("Hit", WideHit, wide, 0), &wide_hit);
    TRY(dw_events_read, later, "slow", wide_hit, &events);
    const WideHit *hits = events.items;
    CHECK(events.count == 4 && hits[3].damage == 3);
    CHECK(exists(later, hits[3].spark) && same_entity(hits[3].shooter, (dw_entity){0}));
    dw_list_free(&events);

    TRY(dw_reader_forget, f.world, "slow");
    TRY(dw_world_update, f.world, 0);
    CHECK(unread(f.world, "slow", hit) == 0);
}

static void removals_are_read_once(Fixture f) {
    dw_list gone;
    TRY(dw_removals_read, f.world, "host", f.number, &gone);
    CHECK(lists(&gone, NULL, 0));
    TRY(dw_entity_remove, f.world, f.entities[2], f.number);
    TRY(dw_entity_destroy, f.world, f.entities[0]);
    TRY(dw_removals_read, f.world, "host", f.number, &gone);
    CHECK(lists(&gone, (dw_entity[]){f.entities[2], f.entities[0]}, 2));
    TRY(dw_removals_read, f.world, "host", f.number, &gone);
    CHECK(lists(&gone, NULL, 0));
}

static char trail[8];

static int leave_letter(dw_world world, float delta, void *user) {
    (void)world, (void)delta;
    strcat(trail, user);
    return 0;
}

static dw_system_desc letter(char *name) {
    return (dw_system_desc){.name = name, .group = DW_GROUP_SIMULATION, .callback = leave_letter, .user = name};
}

static void systems_run_where_they_are_placed(Fixture f) {
    dw_system_desc a = letter("a"), b = letter("b"), c = letter("c"), d = letter("d"), e = letter("e");
    d.flags = DW_SYSTEM_LAST, b.before = "c", a.flags = DW_SYSTEM_FIRST;
    REFUSED(DW_ERROR_NOT_FOUND, "`c`", dw_system_add_with, f.world, &b);
    TRY(dw_system_add_with, f.world, &d);
    TRY(dw_system_add_with, f.world, &c);
    TRY(dw_system_add_with, f.world, &b);
    TRY(dw_system_add_with, f.world, &a);
    e.before = "b", e.after = "c";
    REFUSED(DW_ERROR_ARGUMENT, "`e`", dw_system_add_with, f.world, &e);
    TRY(dw_world_update, f.world, 0);
    CHECK(!strcmp(trail, "abcd"));

    dw_list systems;
    TRY(dw_world_systems, f.world, &systems);
    const dw_system_info *info = systems.items;
    while (strcmp(info->name, "a") != 0) info++;
    CHECK(!strcmp(info[1].name, "b") && info->enabled && !info->is_group && info->depth == 1);
    dw_list_free(&systems);
}

static void the_clock_can_be_slowed(Fixture f) {
    dw_time time;
    TRY(dw_world_set_time_scale, f.world, 0.5f);
    TRY(dw_world_update, f.world, 0.25f);
    TRY(dw_world_time, f.world, &time);
    CHECK(time.frame == 1 && time.delta == 0.125f && time.unscaled_elapsed == 0.25);
    REFUSED(DW_ERROR_ARGUMENT, "time scale", dw_world_set_time_scale, f.world, -1);
}

// The simplest pool there is: a thread for each task, except that every third task is thrown away.
typedef struct {
    atomic_int tasks;
    atomic_bool released;
} Pool;

static void *run_task(void *task) {
    dw_task_run(task);
    return NULL;
}

static void execute(dw_task *task, void *user) {
    pthread_t thread;
    if (atomic_fetch_add(&((Pool *)user)->tasks, 1) % 3 == 2) {
        dw_task_discard(task);
    } else {
        CHECK(pthread_create(&thread, NULL, run_task, task) == 0 && pthread_detach(thread) == 0);
    }
}

static void release(void *user) {
    atomic_store(&((Pool *)user)->released, true);
}

static int roll_dice(const dw_chunk *chunk, void *user) {
    (void)user;
    uint32_t *rolls = chunk->columns[0];
    for (size_t row = 0; row < chunk->count; row++) {
        dw_random random;
        TRY(dw_chunk_random, chunk, chunk->entities[row].index, &random);
        rolls[row] += dw_random_below(&random, 1000);
    }
    return 0;
}

static dw_world casino(dw_runtime *runtime, const dw_world_desc *desc, uint64_t seed) {
    dw_world world;
    dw_component roll;
    dw_entity first;
    dw_query query;
    uint32_t zero = 0;
    dw_field pips[] = {{"pips", 0, DW_TYPE_U32, 0}};
    TRY(dw_world_create_with, runtime, desc, &world);
    TRY(dw_world_set_seed, world, seed);
    TRY(dw_component_define, world, DESCRIBE("Roll", uint32_t, pips, 0), &roll);
    TRY(dw_entity_create, world, &VALUE(roll, zero), 1, &first);
    TRY(dw_entity_instantiate, world, first, 999, NULL);
    TRY(dw_query_create, world, &(dw_term){roll, DW_TERM_WRITE}, 1, DW_QUERY_PARALLEL, &query);
    TRY(dw_system_add_each, query, "roll", DW_GROUP_SIMULATION, roll_dice, NULL);
    for (int frame = 0; frame < 3; frame++) {
        TRY(dw_world_update, world, 0.02f);
    }
    return world;
}

static bool differ_in(dw_world left, dw_world right, const char *words) {
    uint64_t checksums[2];
    dw_list text;
    TRY(dw_world_checksum, left, &checksums[0]);
    TRY(dw_world_checksum, right, &checksums[1]);
    TRY(dw_world_diff, left, right, &text);
    CHECK((checksums[0] == checksums[1]) == (text.count == 0));
    bool is_named = text.count > 0 && strstr(text.items, words);
    dw_list_free(&text);
    return is_named;
}

static void dice_agree_on_the_hosts_threads_and_a_diff_names_a_desync(dw_runtime *runtime) {
    Pool pool = {0};
    dw_executor executor = {execute, release, &pool};
    dw_world alone = casino(runtime, &(dw_world_desc){0}, 7);
    dw_world pooled = casino(runtime, &(dw_world_desc){.workers = 2, .executor = &executor}, 7);
    CHECK(atomic_load(&pool.tasks) > 0 && !differ_in(alone, pooled, "") && !differ_in(alone, alone, ""));
    CHECK(differ_in(alone, casino(runtime, &(dw_world_desc){0}, 8), "pips"));

    // A draw changes no entity, so only the checksum sees it.
    dw_random first, second;
    TRY(dw_world_random, alone, &first);
    CHECK(hash_of(alone) == hash_of(pooled) && differ_in(alone, pooled, "random"));
    TRY(dw_world_random, pooled, &second);
    uint32_t drawn = dw_random_u32(&first);
    CHECK(drawn == dw_random_u32(&second) && drawn != dw_random_u32(&first) && dw_random_f32(&first) < 1);

    TRY(dw_world_destroy, pooled);
    while (!atomic_load(&pool.released)) sched_yield();
}

void check_frames(dw_runtime *runtime) {
    events_wait_for_each_reader(fixture(runtime), runtime);
    removals_are_read_once(fixture(runtime));
    systems_run_where_they_are_placed(fixture(runtime));
    the_clock_can_be_slowed(fixture(runtime));
    dice_agree_on_the_hosts_threads_and_a_diff_names_a_desync(runtime);
}
