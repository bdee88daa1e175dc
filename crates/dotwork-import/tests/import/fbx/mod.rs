//! FBX and OBJ files, alone and in Unity projects.

mod animation;
mod animators;
mod damaged;
mod geometry;
mod materials;
mod obj;
mod prefabs;
mod support;
