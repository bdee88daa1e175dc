//! Pictures and the command line. These need a GPU driver; a software one will do.

mod command;
mod lights;
mod pixels;
mod shot;
mod surfaces;
