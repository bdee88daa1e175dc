// A host in C: couriers from a baked scene shuttle between two depots and leave parcels.
//
//     host SCENE SAVE STAGE
//
// SCENE is what `write_scene.rs` wrote, and SAVE is a file to write. Start with this file;
// `details.c` tries the rest of the API, and `refusals.c` gives it bad input.
#include "host.h"

enum { COURIERS = 2000, FRAMES = 20 };

// The scene's couriers have no `next_stop`, so it loads as zero.
typedef struct { uint32_t next_stop; float speed; struct { float x, y, z; } load; } Courier;
typedef struct { dw_entity depot; } Stop;
typedef struct { dw_entity courier; } Parcel;
typedef struct { dw_entity parcel; } Receipt;

typedef struct {
    dw_world world;
    dw_component courier, stop, parcel, receipt;
    dw_query parcels;
    size_t delivered;
} Game;

// Runs on several threads at once, so it writes only its own chunk and defers the rest.
static int drive(const dw_chunk *chunk, void *user) {
    const Game *game = user;
    dw_local_transform *places = chunk->columns[0];
    Courier *couriers = chunk->columns[1];
    for (size_t row = 0; row < chunk->count; row++) {
        void *elements;
        size_t stop_count;
        TRY(dw_chunk_buffer, chunk, 2, row, &elements, &stop_count);
        const Stop *stops = elements;
        dw_local_to_world depot;
        TRY(dw_chunk_lookup, chunk, stops[couriers[row].next_stop].depot, DW_LOCAL_TO_WORLD, &depot,
            sizeof depot, NULL);

        float *x = &places[row].position[0], goal = depot.matrix[12];
        float step = couriers[row].speed * chunk->delta;
        if (goal - *x > step || *x - goal > step) {
            *x += goal > *x ? step : -step;
            continue;
        }
        *x = goal;
        couriers[row].next_stop = (uint32_t)((couriers[row].next_stop + 1) % stop_count);

        // The receipt holds a placeholder, which becomes the parcel when the changes are made.
        Parcel parcel = {chunk->entities[row]};
        Receipt receipt;
        TRY(dw_defer_create, chunk, &VALUE(game->parcel, parcel), 1, &receipt.parcel);
        TRY(dw_defer_append, chunk, chunk->entities[row], VALUE(game->receipt, receipt));
    }
    return 0;
}

// A system that has the whole world.
static int tally(dw_world world, float delta, void *user) {
    (void)world, (void)delta;
    Game *game = user;
    return dw_query_count(game->parcels, &game->delivered, NULL);
}

// Components and systems are code, so a world needs them whether it starts from a scene or a save.
static void set_up(Game *game, dw_runtime *runtime, size_t workers) {
    TRY(dw_world_create, runtime, workers, &game->world);
    dw_world world = game->world;

    dw_field courier[] = {
        FIELD(Courier, next_stop, DW_TYPE_U32), FIELD(Courier, speed, DW_TYPE_F32),
        FIELD(Courier, load.x, DW_TYPE_F32),    FIELD(Courier, load.y, DW_TYPE_F32),
        FIELD(Courier, load.z, DW_TYPE_F32),
    };
    dw_field stop[] = {FIELD(Stop, depot, DW_TYPE_ENTITY)};
    dw_field parcel[] = {FIELD(Parcel, courier, DW_TYPE_ENTITY)};
    dw_field receipt[] = {FIELD(Receipt, parcel, DW_TYPE_ENTITY)};
    TRY(dw_component_define, world, COMPONENT(Courier, courier), &game->courier);
    TRY(dw_component_define, world, BUFFER(Stop, stop), &game->stop);
    TRY(dw_component_define, world, COMPONENT(Parcel, parcel), &game->parcel);
    TRY(dw_component_define, world, BUFFER(Receipt, receipt), &game->receipt);

    dw_term terms[] = {
        {DW_LOCAL_TRANSFORM, DW_TERM_WRITE},
        {game->courier, DW_TERM_WRITE},
        {game->stop, DW_TERM_READ},
    };
    dw_query drivers;
    TRY(dw_query_create, world, terms, COUNT(terms), DW_QUERY_PARALLEL, &drivers);
    TRY(dw_system_add_each, drivers, "drive", DW_GROUP_SIMULATION, drive, game);
    TRY(dw_query_destroy, drivers);

    TRY(dw_query_create, world, &(dw_term){game->parcel, DW_TERM_WITH}, 1, 0, &game->parcels);
    TRY(dw_system_add, world, "tally", DW_GROUP_LATE, tally, game);
}

// Loads the scene and makes the couriers, every other one twice as fast. Gives the last.
static dw_entity populate(Game *game, const char *scene_path) {
    dw_entity scene, prefab, couriers[COURIERS];
    TRY(dw_scene_load, game->world, scene_path, 0, 0, &scene);
    TRY(dw_entity_find, game->world, "Courier", &prefab);
    TRY(dw_entity_instantiate, game->world, prefab, COURIERS, couriers);
    for (size_t i = 1; i < COURIERS; i += 2) {
        Courier courier;
        TRY(dw_entity_get, game->world, couriers[i], game->courier, &courier, sizeof courier, NULL);
        CHECK(courier.next_stop == 0 && courier.load.z == 3);
        courier.speed *= 2;
        TRY(dw_entity_set, game->world, couriers[i], VALUE(game->courier, courier));
    }
    return couriers[COURIERS - 1];
}

// The host owns the loop and the clock.
static void run(Game *game, int frames) {
    for (int frame = 0; frame < frames; frame++) {
        TRY(dw_world_update, game->world, 0.25f);
    }
}

// What a renderer does: copies each chunk's matrices to their place in an instance buffer.
static int upload(const dw_chunk *chunk, void *user) {
    dw_local_to_world *instances = user;
    memcpy(instances + chunk->offset, chunk->columns[0], chunk->count * sizeof *instances);
    return 0;
}

static void check_result(Game *game, dw_entity fast_courier) {
    // In five seconds a slow courier reaches three stops and a fast one five.
    CHECK(game->delivered == COURIERS / 2 * (3 + 5));

    Receipt receipts[8];
    size_t size;
    TRY(dw_entity_get, game->world, fast_courier, game->receipt, receipts, sizeof receipts, &size);
    CHECK(size == 5 * sizeof(Receipt));
    for (size_t i = 0; i < 5; i++) {
        Parcel parcel;
        TRY(dw_entity_get, game->world, receipts[i].parcel, game->parcel, &parcel, sizeof parcel, NULL);
        CHECK(same_entity(parcel.courier, fast_courier));
    }

    dw_term terms[] = {{DW_LOCAL_TO_WORLD, DW_TERM_READ}, {game->courier, DW_TERM_WITH}};
    dw_query visible;
    TRY(dw_query_create, game->world, terms, COUNT(terms), DW_QUERY_PARALLEL, &visible);
    CHECK(count_of(visible) == COURIERS);
    dw_local_to_world *instances = calloc(COURIERS, sizeof *instances);
    CHECK(instances != NULL);
    TRY(dw_query_each, visible, upload, instances);
    size_t at_east = 0, at_middle = 0;
    for (size_t i = 0; i < COURIERS; i++) {
        CHECK(instances[i].matrix[15] == 1);
        at_east += instances[i].matrix[12] == 4;
        at_middle += instances[i].matrix[12] == 0;
    }
    CHECK(at_east == COURIERS / 2 && at_middle == COURIERS / 2);
    free(instances);
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: host SCENE SAVE\n", stderr);
        return 2;
    }
    const char *scene_path = argv[1], *save_path = argv[2];
    CHECK(dw_api_version() >= DW_API_VERSION);
    dw_runtime *runtime;
    TRY(dw_runtime_create, &runtime);

    // On one thread.
    Game alone;
    set_up(&alone, runtime, 0);
    dw_entity courier = populate(&alone, scene_path);
    run(&alone, FRAMES);
    check_result(&alone, courier);
    uint64_t expected = hash_of(alone.world);

    // On four, with a snapshot and a save on the way.
    Game threaded;
    set_up(&threaded, runtime, 3);
    populate(&threaded, scene_path);
    run(&threaded, FRAMES / 2);
    uint64_t halfway = hash_of(threaded.world);
    dw_snapshot snapshot;
    TRY(dw_snapshot_take, threaded.world, &snapshot);
    TRY(dw_world_save_file, threaded.world, save_path);
    run(&threaded, FRAMES / 2);
    CHECK(hash_of(threaded.world) == expected && expected != halfway);

    // Back to the snapshot, and the same again.
    TRY(dw_snapshot_restore, snapshot);
    CHECK(hash_of(threaded.world) == halfway);
    run(&threaded, FRAMES / 2);
    CHECK(hash_of(threaded.world) == expected);

    // On from the save, in a new world.
    Game resumed;
    set_up(&resumed, runtime, 1);
    TRY(dw_world_load_file, resumed.world, save_path);
    run(&resumed, FRAMES / 2);
    check_result(&resumed, courier);
    CHECK(hash_of(resumed.world) == expected);

    check_details(runtime, scene_path);
    check_structure(runtime);
    check_frames(runtime);
    check_modules(runtime, argv[3]);
    check_refusals(scene_path);
    TRY(dw_runtime_destroy, &runtime);
    printf("%zu parcels, hash %016llx\n", alone.delivered, (unsigned long long)expected);
    return 0;
}
