// The renderer keeps its own copy of each node and texture, as an engine would, and touches only those
// that the feed lists. It draws rigid meshes under one directional light.
#include "renderer.h"

#include <SDL_opengl.h>
#include <string.h>

typedef struct {
    bool is_used;
    dw_entity entity;
    dw_node node;
} Slot;

struct Renderer {
    dw_feed feed;
    Slot *slots;  // by an entity's index
    size_t slot_count;
    GLuint *textures;  // by `dw_asset`
    size_t texture_count;
};

// Grows an array with zeros until it has an item number `index`.
static void *make_room(void *items, size_t *count, size_t item_size, size_t index) {
    if (index < *count) return items;
    size_t wanted = 2 * index + 16;
    char *grown = realloc(items, wanted * item_size);
    if (!grown) abort();
    memset(grown + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return grown;
}

Renderer *renderer_create(dw_world world) {
    Renderer *renderer = calloc(1, sizeof *renderer);
    if (!renderer) abort();
    TRY(dw_feed_create, world, 0, &renderer->feed);
    glFrontFace(GL_CW);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
    glLightModelfv(GL_LIGHT_MODEL_AMBIENT, (float[]){0.45f, 0.45f, 0.45f, 1});
    GLenum features[] = {GL_DEPTH_TEST, GL_NORMALIZE, GL_COLOR_MATERIAL, GL_ALPHA_TEST};
    for (size_t i = 0; i < sizeof features / sizeof *features; i++) glEnable(features[i]);
    glEnableClientState(GL_VERTEX_ARRAY);
    glEnableClientState(GL_NORMAL_ARRAY);
    glEnableClientState(GL_TEXTURE_COORD_ARRAY);
    return renderer;
}

void renderer_destroy(Renderer *renderer) {
    TRY(dw_feed_destroy, renderer->feed);
    glDeleteTextures((GLsizei)renderer->texture_count, renderer->textures);
    free(renderer->textures);
    free(renderer->slots);
    free(renderer);
}

// Meshes need no copy here, since OpenGL 1.1 draws straight from the arrays that the feed lends.
static void renew_asset(Renderer *renderer, dw_asset_change change) {
    renderer->textures = make_room(renderer->textures, &renderer->texture_count, sizeof(GLuint), change.asset);
    GLuint *name = &renderer->textures[change.asset];
    glDeleteTextures(1, name);
    *name = 0;
    if (change.change == DW_ASSET_GONE || !change.is_texture) return;

    dw_texture texture;
    TRY(dw_feed_texture, renderer->feed, change.asset, &texture);
    glGenTextures(1, name);
    glBindTexture(GL_TEXTURE_2D, *name);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, (GLsizei)texture.width, (GLsizei)texture.height, 0, GL_RGBA,
                 GL_UNSIGNED_BYTE, texture.pixels.items);
    dw_list_free(&texture.pixels);
}

static void renew_node(Renderer *renderer, dw_entity entity) {
    renderer->slots = make_room(renderer->slots, &renderer->slot_count, sizeof(Slot), entity.index);
    Slot *slot = &renderer->slots[entity.index];
    *slot = (Slot){.is_used = true, .entity = entity};
    TRY(dw_feed_node, renderer->feed, entity, &slot->node);
}

static void catch_up(Renderer *renderer, float fraction) {
    dw_changes changes;
    TRY(dw_feed_read, renderer->feed, fraction, &changes);
    for (size_t i = 0; i < changes.asset_count; i++) renew_asset(renderer, changes.assets[i]);
    for (size_t i = 0; i < changes.vanished_count; i++) renderer->slots[changes.vanished[i].index] = (Slot){0};
    for (size_t i = 0; i < changes.appeared_count; i++) renew_node(renderer, changes.appeared[i]);
    for (size_t i = 0; i < changes.changed_count; i++) renew_node(renderer, changes.changed[i].entity);
    for (size_t i = 0; i < changes.moved_count; i++) {
        uint32_t index = changes.moved[i].index;
        renderer->slots[index].node.pose = changes.poses[index];
    }
}

static void set_feature(GLenum feature, bool is_on) {
    if (is_on) glEnable(feature);
    else glDisable(feature);
}

// Draws those of a node's surfaces that are transparent, or those that are not.
static void draw_node(const Renderer *renderer, const Slot *slot, bool transparent) {
    dw_mesh mesh;
    TRY(dw_feed_mesh, renderer->feed, slot->node.mesh, &mesh);
    glLoadMatrixf(slot->node.pose.matrix);
    glVertexPointer(3, GL_FLOAT, 0, mesh.positions);
    glNormalPointer(GL_FLOAT, 0, mesh.normals);
    glTexCoordPointer(2, GL_FLOAT, 0, mesh.uvs);
    for (size_t i = 0; i < slot->node.surface_count; i++) {
        dw_surface surface;
        TRY(dw_feed_surface, renderer->feed, slot->entity, i, &surface);
        if ((surface.alpha_mode == DW_ALPHA_BLEND) != transparent) continue;
        set_feature(GL_CULL_FACE, !surface.double_sided);
        set_feature(GL_LIGHTING, !surface.unlit);
        set_feature(GL_TEXTURE_2D, surface.texture != 0);
        if (surface.texture) glBindTexture(GL_TEXTURE_2D, renderer->textures[surface.texture]);
        glAlphaFunc(GL_GEQUAL, surface.alpha_mode == DW_ALPHA_CUTOUT ? surface.cutoff : 0);
        glColor4fv(surface.color);
        glDrawElements(GL_TRIANGLES, (GLsizei)surface.index_count, GL_UNSIGNED_INT, mesh.indices + surface.first_index);
    }
}

// The camera's whole matrix is the projection, so OpenGL's eye space is the world's.
static void set_camera(const Renderer *renderer, const Slot *slot, float aspect) {
    dw_camera camera;
    TRY(dw_feed_camera, renderer->feed, slot->entity, aspect, &camera);
    glClearColor(camera.background[0], camera.background[1], camera.background[2], 1);
    glMatrixMode(GL_PROJECTION);
    glLoadMatrixf(camera.view_projection);
    glMatrixMode(GL_MODELVIEW);
}

static void set_sun(const Slot *slot) {
    const float *color = slot->node.light.color, strength = 0.65f * slot->node.light.intensity;
    glLoadMatrixf(slot->node.pose.matrix);
    glLightfv(GL_LIGHT0, GL_POSITION, (float[]){0, 0, -1, 0});
    glLightfv(GL_LIGHT0, GL_DIFFUSE, (float[]){color[0] * strength, color[1] * strength, color[2] * strength, 1});
    glEnable(GL_LIGHT0);
}

void renderer_draw(Renderer *renderer, float fraction, int width, int height) {
    catch_up(renderer, fraction);
    glViewport(0, 0, width, height);
    glDisable(GL_LIGHT0);
    // Going backwards lets the first camera and the first sun win.
    for (size_t i = renderer->slot_count; i-- > 0;) {
        const Slot *slot = &renderer->slots[i];
        if (slot->is_used && slot->node.is_camera) set_camera(renderer, slot, (float)width / (float)height);
        if (slot->is_used && slot->node.light.kind == DW_LIGHT_DIRECTIONAL) set_sun(slot);
    }
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    for (int transparent = 0; transparent <= 1; transparent++) {
        set_feature(GL_BLEND, transparent);
        for (size_t i = 0; i < renderer->slot_count; i++) {
            if (renderer->slots[i].node.mesh != 0) draw_node(renderer, &renderer->slots[i], transparent);
        }
    }
}
