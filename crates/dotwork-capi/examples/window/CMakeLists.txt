cmake_minimum_required(VERSION 3.16)
project(window C)

find_package(Dotwork 0.1 CONFIG REQUIRED)
find_package(SDL2 CONFIG REQUIRED)
find_package(OpenGL REQUIRED)

add_executable(window main.c renderer.c)
target_compile_features(window PRIVATE c_std_11)
target_link_libraries(window PRIVATE Dotwork::shared SDL2::SDL2 OpenGL::GL)
