// The hierarchy, names, shared and chunk components, links and hooks.
#include "host.h"

static const dw_field INTEGER[] = {{"value", 0, DW_TYPE_I32, 0}};

static dw_entity placed_at(dw_world world, float x) {
    dw_local_transform place = {{x, 0, 0}, 1, {0, 0, 0, 1}};
    dw_entity entity;
    TRY(dw_entity_create, world, &VALUE(DW_LOCAL_TRANSFORM, place), 1, &entity);
    return entity;
}

static float world_x(dw_world world, dw_entity entity) {
    dw_local_to_world place;
    TRY(dw_entity_world_matrix, world, entity, &place);
    return place.matrix[12];
}

static int give_each_a_child(const dw_chunk *chunk, void *user) {
    (void)user;
    const dw_entity *parents = chunk->columns[0];
    for (size_t row = 0; row < chunk->count; row++) {
        dw_entity child;
        TRY(dw_defer_create, chunk, NULL, 0, &child);
        TRY(dw_defer_set_parent, chunk, child, chunk->entities[row], 0);
        TRY(dw_defer_set_parent, chunk, parents[row], chunk->entities[row], 0);
    }
    return 0;
}

static void children_follow_their_parent(Fixture f) {
    dw_entity cart = placed_at(f.world, 10), wheel = placed_at(f.world, 1), flag = placed_at(f.world, 2);
    TRY(dw_entity_set_scale, f.world, cart, (float[]){2, 1, 1});
    TRY(dw_entity_set_parent, f.world, wheel, cart, 0);
    TRY(dw_entity_set_parent, f.world, flag, cart, DW_REPARENT_KEEP_WORLD);
    CHECK(world_x(f.world, wheel) == 12 && world_x(f.world, flag) == 2);
    TRY(dw_entity_set_scale, f.world, cart, (float[]){3, 3, 3});
    CHECK(world_x(f.world, wheel) == 13 && !has(f.world, cart, DW_POST_TRANSFORM));

    dw_entity parent;
    dw_list children;
    TRY(dw_entity_parent, f.world, wheel, &parent);
    TRY(dw_entity_set_sibling_index, f.world, flag, 0);
    TRY(dw_entity_children, f.world, cart, &children);
    CHECK(same_entity(parent, cart) && lists(&children, (dw_entity[]){flag, wheel}, 2));

    dw_query query;
    REFUSED(DW_ERROR_ARGUMENT, "cycle", dw_entity_set_parent, f.world, cart, wheel, 0);
    REFUSED(DW_ERROR_ARGUMENT, "set_parent", dw_entity_add, f.world, cart, VALUE(DW_PARENT, wheel));
    REFUSED(DW_ERROR_ARGUMENT, "in place", dw_query_create, f.world, &(dw_term){DW_PARENT, DW_TERM_WRITE}, 1, 0, &query);

    // The second change that each row defers would close a cycle.
    dw_error reason;
    TRY(dw_query_each, query_of(f.world, DW_PARENT, DW_TERM_READ), give_each_a_child, NULL);
    TRY(dw_world_take_skipped, f.world, &reason);
    CHECK(strstr(reason.message, "dw_defer_set_parent") && strstr(reason.message, "cycle"));

    size_t before, after;
    TRY(dw_entity_set_parent, f.world, flag, (dw_entity){0}, 0);
    TRY(dw_world_entity_count, f.world, &before);
    TRY(dw_entity_destroy_tree, f.world, cart);
    TRY(dw_world_entity_count, f.world, &after);
    CHECK(before - after == 3 && exists(f.world, flag));
}

static void an_entity_tells_its_name_and_components(Fixture f) {
    dw_entity found;
    dw_list name, components;
    TRY(dw_entity_set_name, f.world, f.entities[3], "Třetí");
    TRY(dw_entity_find, f.world, "Třetí", &found);
    TRY(dw_entity_name, f.world, found, &name);
    CHECK(same_entity(found, f.entities[3]) && !strcmp(name.items, "Třetí"));
    dw_list_free(&name);

    TRY(dw_entity_set_enabled, f.world, found, f.number, false);
    TRY(dw_entity_components, f.world, found, &components);
    const dw_component_info *infos = components.items;
    CHECK(components.count == 2);
    const dw_component_info *number = &infos[infos[1].component == f.number];
    CHECK(number->component == f.number && !number->enabled && infos[number == infos].component == 0);
    CHECK(!strcmp(number->name, "Number") && !strcmp(number->value, "{ value: 3 }"));
    dw_list_free(&components);
    dw_list_free(&components);

    TRY(dw_entity_set_name, f.world, found, NULL);
    TRY(dw_entity_name, f.world, found, &name);
    CHECK(name.count == 0 && !strcmp(name.items, ""));
    dw_list_free(&name);
}

static int add_team_to_tally(const dw_chunk *chunk, void *user) {
    (void)user;
    *(int32_t *)chunk->columns[1] += *(const int32_t *)chunk->columns[0] * (int32_t)chunk->count;
    return 0;
}

static void shared_and_chunk_components_have_one_value_for_many(dw_runtime *runtime) {
    dw_world world;
    dw_component team, tally;
    TRY(dw_world_create, runtime, 2, &world);
    TRY(dw_component_define, world, DESCRIBE("Team", int32_t, INTEGER, DW_COMPONENT_SHARED), &team);
    TRY(dw_component_define, world, DESCRIBE("Tally", int32_t, INTEGER, DW_COMPONENT_CHUNK), &tally);
    int32_t one = 1, two = 2, zero = 0, sum;
    dw_entity red, blue;
    TRY(dw_entity_create, world, (dw_value[]){VALUE(team, one), VALUE(tally, zero)}, 2, &red);
    TRY(dw_entity_instantiate, world, red, 999, NULL);
    TRY(dw_entity_instantiate, world, red, 1, &blue);
    TRY(dw_entity_set, world, blue, VALUE(team, two));

    dw_query query;
    dw_term terms[] = {{team, DW_TERM_READ}, {tally, DW_TERM_WRITE}};
    TRY(dw_query_create, world, terms, COUNT(terms), DW_QUERY_PARALLEL, &query);
    TRY(dw_query_set_shared, query, VALUE(team, one));
    TRY(dw_system_add_each, query, "tally", DW_GROUP_SIMULATION, add_team_to_tally, NULL);
    TRY(dw_query_set_shared, query, VALUE(team, two));
    TRY(dw_world_update, world, 0);
    TRY(dw_entity_get, world, red, tally, &sum, sizeof sum, NULL);
    CHECK(sum == 1000 && count_of(query) == 1);
    TRY(dw_entity_get, world, blue, tally, &sum, sizeof sum, NULL);
    CHECK(sum == 0);
    REFUSED(DW_ERROR_ARGUMENT, "in place", dw_query_create, world, &(dw_term){team, DW_TERM_WRITE}, 1, 0, &query);
    REFUSED(DW_ERROR_ARGUMENT, "SHARED", dw_query_set_shared, query, VALUE(tally, one));
}

static void links_keep_their_reverse_lists(Fixture f, dw_runtime *runtime) {
    dw_component follows, carried, rides, again;
    TRY(dw_link_define, f.world, "Follows", 0, &follows);
    TRY(dw_link_define, f.world, "CarriedBy", DW_LINK_DESTROY_SOURCES, &carried);
    TRY(dw_link_define, f.world, "Rides", DW_LINK_EXCLUSIVE, &rides);
    TRY(dw_link_define, f.world, "Follows", 0, &again);
    CHECK(again == follows);
    REFUSED(DW_ERROR_ARGUMENT, "another component", dw_link_define, f.world, "Number", 0, &again);

    dw_entity *e = f.entities;
    dw_list sources;
    TRY(dw_entity_add, f.world, e[2], VALUE(follows, e[0]));
    TRY(dw_entity_add, f.world, e[1], VALUE(follows, e[0]));
    TRY(dw_entity_add, f.world, e[1], VALUE(rides, e[0]));
    TRY(dw_entity_add, f.world, e[2], VALUE(rides, e[0]));
    TRY(dw_link_sources, f.world, e[0], rides, &sources);
    CHECK(lists(&sources, &e[2], 1) && !has(f.world, e[1], rides));
    // Leaving a target is not its destruction.
    TRY(dw_entity_add, f.world, e[3], VALUE(carried, e[1]));
    TRY(dw_entity_set, f.world, e[3], VALUE(carried, e[0]));
    CHECK(exists(f.world, e[3]));

    // Files know links by name, so another world may define them in another order, and late.
    dw_bytes save;
    dw_world other;
    TRY(dw_world_save, f.world, &save);
    TRY(dw_world_create, runtime, 0, &other);
    TRY(dw_link_define, other, "CarriedBy", DW_LINK_DESTROY_SOURCES, &carried);
    TRY(dw_world_load, other, save.data, save.size);
    dw_bytes_free(&save);
    TRY(dw_link_define, other, "Follows", 0, &follows);
    TRY(dw_link_sources, other, e[0], follows, &sources);
    CHECK(lists(&sources, (dw_entity[]){e[2], e[1]}, 2));
    TRY(dw_entity_destroy, other, e[0]);
    CHECK(!exists(other, e[3]) && exists(other, e[1]) && !has(other, e[1], follows));

    for (int i = 3; i < DW_MAX_LINKS; i++) {
        TRY(dw_link_define, f.world, (char[]){(char)('a' + i), 0}, 0, &again);
    }
    REFUSED(DW_ERROR_ARGUMENT, "at most", dw_link_define, f.world, "One too many", 0, &again);
}

typedef struct {
    Fixture f;
    int32_t total;
} Ledger;

static int32_t number_in(const dw_chunk *chunk, const Ledger *ledger) {
    int32_t number;
    TRY(dw_chunk_lookup, chunk, chunk->entities[0], ledger->f.number, &number, sizeof number, NULL);
    return number;
}

static int count_in(const dw_chunk *chunk, void *user) {
    Ledger *ledger = user;
    ledger->total += number_in(chunk, ledger);
    REFUSED(DW_ERROR_BUSY, "hook", dw_entity_destroy, ledger->f.world, chunk->entities[0]);
    return dw_defer_add(chunk, chunk->entities[0], TAG(ledger->f.mark), NULL);
}

static int count_out(const dw_chunk *chunk, void *user) {
    Ledger *ledger = user;
    ledger->total -= number_in(chunk, ledger);
    return number_in(chunk, ledger) == 13 ? 13 : 0;
}

static void hooks_see_values_come_and_go(Fixture f) {
    Ledger ledger = {f, 0 + 1 + 2 + 3};
    dw_hook arrivals;
    TRY(dw_hook_add, f.world, f.number, DW_HOOK_SET, count_in, &ledger, &arrivals);
    TRY(dw_hook_add, f.world, f.number, DW_HOOK_REPLACE, count_out, &ledger, NULL);
    TRY(dw_hook_add, f.world, f.number, DW_HOOK_REMOVE, count_out, &ledger, NULL);
    int32_t thirteen = 13;
    TRY(dw_entity_add, f.world, f.entities[1], VALUE(f.number, thirteen));
    CHECK(ledger.total == 18 && has(f.world, f.entities[1], f.mark));

    dw_error reason;
    TRY(dw_entity_destroy, f.world, f.entities[1]);
    TRY(dw_world_take_skipped, f.world, &reason);
    CHECK(ledger.total == 5 && reason.code == DW_ERROR_CALLBACK && strstr(reason.message, "returned 13"));

    TRY(dw_hook_remove, arrivals);
    REFUSED(DW_ERROR_STALE, "hook", dw_hook_remove, arrivals);
    TRY(dw_entity_create, f.world, &VALUE(f.number, thirteen), 1, NULL);
    TRY(dw_world_destroy, f.world);
    CHECK(ledger.total == -13);
}

void check_structure(dw_runtime *runtime) {
    children_follow_their_parent(fixture(runtime));
    an_entity_tells_its_name_and_components(fixture(runtime));
    shared_and_chunk_components_have_one_value_for_many(runtime);
    links_keep_their_reverse_lists(fixture(runtime), runtime);
    hooks_see_values_come_and_go(fixture(runtime));
}
