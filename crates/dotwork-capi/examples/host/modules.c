// Physics, animation and the feed, on the baked stage.scene.toml.
#include "host.h"

typedef struct {
    dw_world world;
    dw_entity crate, floor, walker;
} Stage;

static dw_entity named(dw_world world, const char *name) {
    dw_entity entity;
    TRY(dw_entity_find, world, name, &entity);
    return entity;
}

static Stage stage(dw_runtime *runtime, const char *path) {
    dw_world world;
    dw_entity scene;
    dw_world_desc desc = {.workers = 1, .modules = DW_MODULE_PHYSICS | DW_MODULE_ANIMATION};
    TRY(dw_world_create_with, runtime, &desc, &world);
    TRY(dw_scene_load, world, path, 0, 0, &scene);
    return (Stage){world, named(world, "Crate"), named(world, "Floor"), named(world, "Walker")};
}

static void run(dw_world world, int frames) {
    while (frames-- > 0) TRY(dw_world_update, world, 0.02f);
}

static bool is_near(float found, float expected) {
    return found > expected - 0.02f && found < expected + 0.02f;
}

static void a_scene_says_which_module_it_needs(dw_runtime *runtime, const char *path) {
    dw_world world;
    dw_entity scene;
    dw_error reason;
    dw_feed feed;
    size_t count;
    TRY(dw_world_create_with, runtime, &(dw_world_desc){.modules = DW_MODULE_ANIMATION}, &world);
    REFUSED(DW_ERROR_NO_MODULE, "DW_MODULE_PHYSICS", dw_scene_load, world, path, 0, 0, &scene);
    TRY(dw_world_entity_count, world, &count);
    CHECK(count == 0);
    TRY(dw_scene_load, world, path, 1, 0, &scene);
    REFUSED(DW_ERROR_NO_MODULE, "`Rigidbody`", dw_world_update, world, 0);
    TRY(dw_world_update, world, 0);
    REFUSED(DW_ERROR_NO_MODULE, "DW_MODULE_PHYSICS", dw_physics_sync, world);

    TRY(dw_world_create_with, runtime, &(dw_world_desc){.modules = DW_MODULE_PHYSICS}, &world);
    REFUSED(DW_ERROR_NO_MODULE, "DW_MODULE_ANIMATION", dw_scene_load, world, path, 0, 0, &scene);

    TRY(dw_world_create, runtime, 0, &world);
    TRY(dw_scene_load, world, path, 0, 0, &scene);
    TRY(dw_world_take_skipped, world, &reason);
    CHECK(reason.code == DW_ERROR_NO_MODULE);
    REFUSED(DW_ERROR_NO_MODULE, "DW_MODULE_GRAPHICS", dw_feed_create, world, 0, &feed);
}

typedef struct {
    float velocity[3];
    bool use_gravity;
} Motion;

static const dw_field MOTION[] = {
    {"linear_velocity", offsetof(Motion, velocity), DW_TYPE_F32, 3},
    FIELD(Motion, use_gravity, DW_TYPE_BOOL),
};

static void bodies_fall_and_are_pushed(Stage s) {
    dw_component motion, mass, unknown;
    dw_field mass_field[] = {{"mass", 0, DW_TYPE_F32, 0}}, wrong[] = {{"mass", 0, DW_TYPE_U32, 0}};
    TRY(dw_component_view, s.world, DESCRIBE("Rigidbody", Motion, MOTION, 0), &motion);
    TRY(dw_component_view, s.world, DESCRIBE("Rigidbody", float, mass_field, 0), &mass);
    REFUSED(DW_ERROR_ARGUMENT, "`Rigidbody.mass` is `f32`", dw_component_view, s.world, DESCRIBE("Rigidbody", float, wrong, 0), &unknown);
    REFUSED(DW_ERROR_ARGUMENT, "no field `mass`", dw_component_view, s.world, DESCRIBE("Layer", float, mass_field, 0), &unknown);
    REFUSED(DW_ERROR_NOT_FOUND, "Parent", dw_component_view, s.world, &(dw_component_desc){.name = "Parent"}, &unknown);

    dw_list contacts;
    TRY(dw_contacts_read, s.world, "host", DW_CONTACT_COLLISION, &contacts);
    run(s.world, 70);
    TRY(dw_contacts_read, s.world, "host", DW_CONTACT_COLLISION, &contacts);
    const dw_contact *landing = contacts.items;
    CHECK(contacts.count > 0 && landing->phase == DW_PHASE_ENTER);
    CHECK(same_entity(landing->first.body, s.crate) || same_entity(landing->other.body, s.crate));
    dw_list_free(&contacts);
    bool sleeping;
    TRY(dw_body_is_sleeping, s.world, s.crate, &sleeping);
    CHECK(sleeping);

    // Setting one view leaves the fields of the other alone.
    Motion floating = {{0, 0, 0}, false};
    float kilograms;
    TRY(dw_entity_set, s.world, s.crate, VALUE(motion, floating));
    TRY(dw_entity_get, s.world, s.crate, mass, &kilograms, sizeof kilograms, NULL);
    TRY(dw_body_teleport, s.world, s.crate, (float[]){0, 5, 0}, (float[]){0, 0, 0, 1});
    TRY(dw_body_push, s.world, s.crate, (float[]){6, 0, 0}, NULL, DW_PUSH_IMPULSE);
    run(s.world, 2);
    TRY(dw_entity_get, s.world, s.crate, motion, &floating, sizeof floating, NULL);
    CHECK(kilograms == 2 && is_near(floating.velocity[0], 3) && is_near(floating.velocity[1], 0));
}

static int look_down(const dw_chunk *chunk, void *user) {
    size_t count;
    dw_probe ray = {.position = {0, 9, 2}, .direction = {0, -1, 0}, .max_distance = 20};
    TRY(dw_defer_push, chunk, chunk->entities[0], NULL, (float[]){0, 1, 0}, DW_PUSH_FORCE);
    return dw_chunk_probe(chunk, &ray, user, 1, &count, NULL);
}

static void probes_and_characters_meet_colliders(Stage s) {
    typedef struct { float height; int32_t direction; } Capsule;
    dw_field fields[] = {FIELD(Capsule, height, DW_TYPE_F32), FIELD(Capsule, direction, DW_TYPE_I32)};
    dw_component capsule, body, character;
    TRY(dw_component_view, s.world, DESCRIBE("CapsuleCollider", Capsule, fields, 0), &capsule);
    TRY(dw_component_view, s.world, &(dw_component_desc){.name = "Rigidbody"}, &body);
    TRY(dw_component_view, s.world, &(dw_component_desc){.name = "CharacterController"}, &character);

    // A log that lies along X, with the default radius of a half.
    dw_local_transform place = {{-6, 3, 0}, 1, {0, 0, 0, 1}};
    Capsule along_x = {4, 0}, askew = {4, 3};
    dw_entity log, hero;
    TRY(dw_entity_create, s.world, (dw_value[]){VALUE(DW_LOCAL_TRANSFORM, place), VALUE(capsule, along_x)}, 2, &log);
    REFUSED(DW_ERROR_ARGUMENT, "3 is none of", dw_entity_set, s.world, log, VALUE(capsule, askew));
    TRY(dw_physics_sync, s.world);

    dw_hit hits[2];
    size_t count;
    dw_probe probe = {.mode = DW_PROBE_ALL, .position = {-7, 9, 0}, .direction = {0, -1, 0}, .max_distance = 20};
    TRY(dw_physics_probe, s.world, &probe, hits, 1, &count);
    CHECK(count == 2 && same_entity(hits[0].party.collider, log) && is_near(hits[0].distance, 5.5f));
    probe.mode = DW_PROBE_FIRST, probe.shape = DW_SHAPE_SPHERE, probe.radius = 1, probe.ignored = log;
    TRY(dw_physics_probe, s.world, &probe, hits, 2, &count);
    CHECK(count == 1 && same_entity(hits[0].party.collider, s.floor) && is_near(hits[0].distance, 8));
    probe = (dw_probe){.mode = DW_PROBE_OVERLAP, .shape = DW_SHAPE_BOX, .position = {0, 0, 2}, .size = {3, 3, 3}};
    TRY(dw_physics_probe, s.world, &probe, NULL, 0, &count);
    CHECK(count == 2);
    TRY(dw_query_each, query_of(s.world, body, DW_TERM_WITH), look_down, hits);
    CHECK(same_entity(hits[0].party.body, s.crate) && is_near(hits[0].point[1], 1.5f));

    dw_character_move move;
    place.position[0] = 8;
    TRY(dw_entity_create, s.world, (dw_value[]){VALUE(DW_LOCAL_TRANSFORM, place), TAG(character)}, 2, &hero);
    TRY(dw_character_move_by, s.world, hero, (float[]){0, -5, 0}, &move);
    CHECK(move.below && is_near(move.moved[1], -1.98f));
}

static void parameters_drive_the_controller(Stage s) {
    float speed;
    dw_list state;
    TRY(dw_animation_set, s.world, s.walker, "speed", 2);
    TRY(dw_animation_get, s.world, s.walker, "speed", &speed);
    REFUSED(DW_ERROR_NOT_FOUND, "`sped`", dw_animation_set, s.world, s.walker, "sped", 2);
    REFUSED(DW_ERROR_NO_COMPONENT, "AnimationPlayer", dw_animation_set, s.world, s.crate, "speed", 2);
    run(s.world, 2);
    TRY(dw_animation_state, s.world, s.walker, &state, NULL);
    CHECK(speed == 2 && !strcmp(state.items, "Walk"));
    dw_list_free(&state);
    TRY(dw_animation_cross_fade, s.world, s.walker, "Wave", 0);
    TRY(dw_animation_state, s.world, s.walker, &state, NULL);
    CHECK(!strcmp(state.items, "Wave"));
    dw_list_free(&state);
}

static bool contains(const dw_entity *entities, size_t count, dw_entity wanted) {
    while (count > 0 && !same_entity(entities[count - 1], wanted)) count--;
    return count > 0;
}

// The clip-space W of the crate, which is its distance ahead of the camera in either space.
static float depth_of_crate(dw_feed feed, Stage s) {
    dw_camera camera;
    dw_node crate;
    TRY(dw_feed_camera, feed, named(s.world, "Camera"), 1.5f, &camera);
    TRY(dw_feed_node, feed, s.crate, &crate);
    float depth = 0;
    for (int i = 0; i < 4; i++) depth += camera.view_projection[4 * i + 3] * crate.pose.matrix[12 + i];
    return depth;
}

static void a_feed_describes_what_to_draw(Stage s) {
    dw_feed feed, mirrored;
    dw_changes changes;
    TRY(dw_feed_create, s.world, 0, &feed);
    TRY(dw_feed_create, s.world, DW_FEED_RIGHT_HANDED, &mirrored);
    run(s.world, 1);
    TRY(dw_feed_read, mirrored, 1, &changes);
    CHECK(changes.poses[s.crate.index].matrix[14] == -2);
    TRY(dw_feed_read, feed, 1, &changes);
    CHECK(contains(changes.appeared, changes.appeared_count, s.crate) && changes.moved_count == 0);
    CHECK(is_near(depth_of_crate(feed, s), 7) && is_near(depth_of_crate(mirrored, s), 7));

    size_t textures = 0, skinned = 0;
    for (size_t i = 0; i < changes.asset_count; i++) textures += changes.assets[i].is_texture;
    for (size_t i = 0; i < changes.appeared_count; i++) {
        dw_list skin;
        TRY(dw_feed_skin, feed, changes.appeared[i], &skin);
        skinned += skin.count > 0;
        dw_list_free(&skin);
    }
    CHECK(textures == 1 && skinned > 0);

    dw_node node;
    dw_mesh mesh;
    dw_surface surface;
    dw_texture texture;
    TRY(dw_feed_node, feed, named(s.world, "Lamp"), &node);
    CHECK(node.mesh == 0 && node.light.kind == DW_LIGHT_POINT && node.light.range == 7);
    TRY(dw_feed_node, feed, s.crate, &node);
    TRY(dw_feed_mesh, feed, node.mesh, &mesh);
    TRY(dw_feed_surface, feed, s.crate, 0, &surface);
    CHECK(mesh.index_count == 36 && surface.index_count == 36 && surface.color[0] == 1 && surface.color[1] == 0);
    REFUSED(DW_ERROR_ARGUMENT, "1 surfaces", dw_feed_surface, feed, s.crate, 1, &surface);
    REFUSED(DW_ERROR_NOT_FOUND, "no texture", dw_feed_texture, feed, node.mesh, &texture);
    TRY(dw_feed_surface, feed, s.floor, 0, &surface);
    TRY(dw_feed_texture, feed, surface.texture, &texture);
    CHECK(texture.width == 2 && !memcmp(texture.pixels.items, "\xff\0\0\xff\0\0\xff\xff", 8));
    dw_list_free(&texture.pixels);

    dw_component color;
    dw_snapshot snapshot;
    float green[] = {0, 1, 0, 1};
    dw_field field[] = {{"color", 0, DW_TYPE_F32, 4}};
    TRY(dw_snapshot_take, s.world, &snapshot);
    TRY(dw_component_view, s.world, DESCRIBE("Material", float[4], field, 0), &color);
    TRY(dw_entity_set, s.world, s.floor, VALUE(color, green));
    TRY(dw_entity_add, s.world, s.crate, TAG(DW_DISABLED));
    TRY(dw_feed_read, feed, 1, &changes);
    CHECK(changes.vanished_count == 1 && same_entity(changes.vanished[0], s.crate));
    CHECK(changes.changed_count == 1 && changes.changed[0].parts == DW_PART_MATERIAL);
    TRY(dw_snapshot_restore, snapshot);
    TRY(dw_feed_read, feed, 1, &changes);
    CHECK(changes.restored && changes.appeared_count == 1 && changes.changed_count == 1);
    run(s.world, 1);
    TRY(dw_feed_read, feed, 0.5f, &changes);
    CHECK(contains(changes.moved, changes.moved_count, s.crate) && !contains(changes.moved, changes.moved_count, s.floor));

    TRY(dw_feed_destroy, feed);
    REFUSED(DW_ERROR_STALE, "feed", dw_feed_read, feed, 1, &changes);
}

void check_modules(dw_runtime *runtime, const char *stage_path) {
    a_scene_says_which_module_it_needs(runtime, stage_path);
    bodies_fall_and_are_pushed(stage(runtime, stage_path));
    probes_and_characters_meet_colliders(stage(runtime, stage_path));
    parameters_drive_the_controller(stage(runtime, stage_path));
    a_feed_describes_what_to_draw(stage(runtime, stage_path));
}
