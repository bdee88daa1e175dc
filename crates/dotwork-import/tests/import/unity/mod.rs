mod components;
mod corpus;
mod damaged;
mod fuzz;
mod prefabs;
mod project;
mod support;
mod syntax;
