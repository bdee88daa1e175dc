// A small OpenGL renderer that learns everything from a feed.
#ifndef RENDERER_H
#define RENDERER_H

#include <stdio.h>
#include <stdlib.h>

#include "dotwork.h"

// Makes a call with a `dw_error` as its last argument, and ends the program if it fails.
#define TRY(function, ...)                                          \
    do {                                                            \
        dw_error error_;                                            \
        if (function(__VA_ARGS__, &error_) != DW_OK) {              \
            fprintf(stderr, #function ": %s\n", error_.message);    \
            exit(1);                                                \
        }                                                           \
    } while (0)

typedef struct Renderer Renderer;

// An OpenGL context must be current for as long as the renderer lives.
Renderer *renderer_create(dw_world world);
void renderer_destroy(Renderer *renderer);

// Draws the world as its first camera sees it, `fraction` of the way into its latest frame.
void renderer_draw(Renderer *renderer, float fraction, int width, int height);

#endif
