// A window on a baked scene with physics. The arrow keys roll the object named `Ball`, and Space
// makes it jump if there is ground under it.
//
//   window SCENE.dws                              plays until it is closed
//   window SCENE.dws FRAMES PICTURE.ppm [KEY]     runs so many frames, with a key held, and keeps the last
#include <SDL.h>
#include <SDL_opengl.h>

#include "renderer.h"

enum { WIDTH = 640, HEIGHT = 360 };
static const float FRAME_SECONDS = 1.0f / 60;

typedef struct {
    dw_entity ball;
    bool held[SDL_NUM_SCANCODES];
} Player;

// A system of the fixed step, so that the push does not depend on the frame rate.
static int steer(dw_world world, float delta, void *user) {
    (void)delta;
    Player *player = user;
    const bool *held = player->held;
    float across = (float)(held[SDL_SCANCODE_RIGHT] - held[SDL_SCANCODE_LEFT]);
    float ahead = (float)(held[SDL_SCANCODE_UP] - held[SDL_SCANCODE_DOWN]);
    if (across != 0 || ahead != 0) {
        TRY(dw_body_push, world, player->ball, (float[]){3 * across, 0, 3 * ahead}, NULL, DW_PUSH_ACCELERATION);
    }
    if (held[SDL_SCANCODE_SPACE]) {
        dw_local_to_world place;
        size_t hits;
        TRY(dw_entity_world_matrix, world, player->ball, &place);
        const float *at = &place.matrix[12];
        dw_probe ray = {.position = {at[0], at[1], at[2]}, .direction = {0, -1, 0}, .max_distance = 0.55f};
        TRY(dw_physics_probe, world, &ray, NULL, 0, &hits);
        if (hits > 0) TRY(dw_body_push, world, player->ball, (float[]){0, 5, 0}, NULL, DW_PUSH_VELOCITY_CHANGE);
    }
    return 0;
}

// Gives false once the window has been closed.
static bool take_input(Player *player) {
    SDL_Event event;
    while (SDL_PollEvent(&event)) {
        if (event.type == SDL_QUIT) return false;
        if (event.type == SDL_KEYDOWN || event.type == SDL_KEYUP) {
            player->held[event.key.keysym.scancode] = event.type == SDL_KEYDOWN;
        }
    }
    return true;
}

// Frames have a constant length, whatever the screen's rate, and pictures are drawn between them.
static void play(SDL_Window *window, dw_world world, Renderer *renderer, Player *player) {
    float owed = 0;
    for (Uint64 before = SDL_GetTicks64(); take_input(player);) {
        Uint64 now = SDL_GetTicks64();
        owed = SDL_min(owed + (float)(now - before) / 1000, 0.25f);
        before = now;
        for (; owed >= FRAME_SECONDS; owed -= FRAME_SECONDS) TRY(dw_world_update, world, FRAME_SECONDS);
        renderer_draw(renderer, owed / FRAME_SECONDS, WIDTH, HEIGHT);
        SDL_GL_SwapWindow(window);
    }
}

static bool write_picture(const char *path) {
    static unsigned char pixels[HEIGHT][WIDTH][3];
    glReadPixels(0, 0, WIDTH, HEIGHT, GL_RGB, GL_UNSIGNED_BYTE, pixels);
    FILE *file = fopen(path, "wb");
    if (!file) return false;
    bool written = fprintf(file, "P6\n%d %d\n255\n", WIDTH, HEIGHT) > 0;
    for (int row = HEIGHT - 1; row >= 0; row--) written &= fwrite(pixels[row], sizeof pixels[row], 1, file) == 1;
    return fclose(file) == 0 && written;
}

static void play_frames(SDL_Window *window, dw_world world, Renderer *renderer, Player *player, int frames) {
    while (frames-- > 0 && take_input(player)) {
        SDL_GL_SwapWindow(window);
        TRY(dw_world_update, world, FRAME_SECONDS);
        renderer_draw(renderer, 1, WIDTH, HEIGHT);
    }
}

static int fail(const char *what, const char *why) {
    fprintf(stderr, "%s: %s\n", what, why);
    return 1;
}

int main(int argc, char **argv) {
    if (argc != 2 && argc != 4 && argc != 5) return fail("usage", "window SCENE.dws [FRAMES PICTURE.ppm [KEY]]");
    if (SDL_Init(SDL_INIT_VIDEO) != 0) return fail("cannot start SDL", SDL_GetError());
    SDL_GL_SetAttribute(SDL_GL_DEPTH_SIZE, 24);
    int middle = SDL_WINDOWPOS_CENTERED;
    SDL_Window *window = SDL_CreateWindow("Dotwork", middle, middle, WIDTH, HEIGHT, SDL_WINDOW_OPENGL);
    if (!window || !SDL_GL_CreateContext(window)) return fail("cannot open a window", SDL_GetError());
    SDL_GL_SetSwapInterval(argc == 2);

    dw_runtime *runtime;
    dw_world world;
    dw_entity scene;
    Player player = {0};
    dw_world_desc desc = {.workers = 1, .modules = DW_MODULE_GRAPHICS | DW_MODULE_PHYSICS};
    TRY(dw_runtime_create, &runtime);
    TRY(dw_world_create_with, runtime, &desc, &world);
    TRY(dw_scene_load, world, argv[1], 0, 0, &scene);
    TRY(dw_entity_find, world, "Ball", &player.ball);
    TRY(dw_system_add, world, "steer", DW_GROUP_FIXED_STEP, steer, &player);
    Renderer *renderer = renderer_create(world);

    if (argc == 5) {
        SDL_Event press = {.key = {.type = SDL_KEYDOWN, .keysym.scancode = SDL_GetScancodeFromName(argv[4])}};
        if (press.key.keysym.scancode == SDL_SCANCODE_UNKNOWN) return fail("no such key", argv[4]);
        SDL_PushEvent(&press);
    }
    if (argc == 2) {
        play(window, world, renderer, &player);
    } else {
        play_frames(window, world, renderer, &player, atoi(argv[2]));
        if (!write_picture(argv[3])) return fail("cannot write", argv[3]);
    }

    renderer_destroy(renderer);
    TRY(dw_runtime_destroy, &runtime);
    SDL_Quit();
    return 0;
}
