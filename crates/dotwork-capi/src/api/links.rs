//! Links between entities, with reverse lists that the engine keeps.
//!
//! A relation is a Rust type, so there is a fixed stock of them here. Each takes, in one world, the
//! name that the host gives it, and files know it only by that name.

use std::ffi::c_char;

use dotwork::ecs::{Component, ComponentId, ComponentType, Data, Entity, World};
use dotwork::relation::{Relation, Relations, Sources, describe_holder};
use dotwork::storage::{Descriptor, Values, role};

use crate::boundary::error::{ApiError, Result, dw_error, dw_status, known_flags};
use crate::boundary::list::dw_list;
use crate::boundary::pointers::text;
use crate::boundary::values::{dw_component, dw_entity};
use crate::state::handle::{ask_entity, ask_world, dw_world};
use crate::state::types::{AccessRights, HostType, HostTypes, entity_bytes, name_is_taken};

/// The most kinds of link that one world can define.
pub const DW_MAX_LINKS: usize = 16;

/// A link flag: destroying a target destroys its sources. Without it they only lose their link.
pub const DW_LINK_DESTROY_SOURCES: u32 = 1;
/// A link flag: a target has one source, and a new one takes the old one's place.
pub const DW_LINK_EXCLUSIVE: u32 = 2;

/// The former name matches a Rust relation that is a tuple struct.
#[derive(Data, Clone, Copy)]
#[repr(transparent)]
struct HostLink<const NUMBER: usize> {
    #[data(former_name = "0")]
    target: Entity,
}

impl<const NUMBER: usize> ComponentType for HostLink<NUMBER> {
    type Role = role::PerEntity;
    const READ_ONLY: bool = true;

    fn descriptor() -> Descriptor<Self> {
        describe_holder(Descriptor::new(Self::NAME).with_copy().with_schema())
    }
}

impl<const NUMBER: usize> Component for HostLink<NUMBER> {}

impl<const NUMBER: usize> Relation for HostLink<NUMBER> {
    type Holder = Self;
    const NAME: &'static str = STOCK_NAMES[NUMBER];

    fn target(&self) -> Entity {
        self.target
    }
}

type Install = fn(&mut World, &str, u32) -> Result<HostType>;
type ListSources = fn(&World, Entity) -> dw_list;

macro_rules! stock {
    ($($number:literal)*) => {
        const STOCK_NAMES: [&str; DW_MAX_LINKS] = [$(concat!("dotwork:Link", $number)),*];
        const STOCK: [(Install, ListSources); DW_MAX_LINKS] =
            [$((install::<$number>, list_sources::<$number>)),*];
    };
}

stock!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);

/// The id and flags of each kind of link that a world has, by its number in the stock. It is a
/// resource.
#[derive(Default)]
struct DefinedLinks(Vec<(ComponentId, u32)>);

fn sources_name(name: &str) -> String {
    format!("dotwork:Sources<{name}>")
}

fn install<const NUMBER: usize>(world: &mut World, name: &str, flags: u32) -> Result<HostType> {
    // Both types get their names before the world's first use of either adds their hooks.
    world.store_mut().register_as::<HostLink<NUMBER>>(name)?;
    world.store_mut().register_as::<Sources<HostLink<NUMBER>>>(&sources_name(name))?;
    if flags & DW_LINK_DESTROY_SOURCES != 0 {
        // A list that goes because its last source has left is empty by now.
        world.on_remove::<Sources<HostLink<NUMBER>>>(|world, target| {
            let sources: Vec<Entity> = world.sources::<HostLink<NUMBER>>(target).collect();
            sources.into_iter().for_each(|source| world.repair(destroy_source, source, target));
        });
    }
    if flags & DW_LINK_EXCLUSIVE != 0 {
        world.on_set::<HostLink<NUMBER>>(|world, source| {
            world.repair(unlink_rivals::<NUMBER>, source, Entity::NULL);
        });
    }
    Ok(HostType::rust::<HostLink<NUMBER>>(
        world,
        AccessRights::Replace,
        |info, bytes| {
            let [index, generation] = bytemuck::pod_read_unaligned(bytes);
            let target = dw_entity { index, generation }.into();
            Values::from_vec(info, vec![HostLink::<NUMBER> { target }])
        },
        |store, entity, _| Ok(entity_bytes(store.get::<HostLink<NUMBER>>(entity)?.target)),
    ))
}

fn destroy_source(world: &mut World, source: Entity, target: Entity) {
    if !world.contains(target) || world.store().has(target, ComponentId::DESTROYED) {
        world.destroy(source);
    }
}

fn unlink_rivals<const NUMBER: usize>(world: &mut World, source: Entity, _: Entity) {
    let Some(target) = world.target::<HostLink<NUMBER>>(source) else { return };
    if !world.store().has(source, ComponentId::PREFAB) {
        let rivals = world.sources::<HostLink<NUMBER>>(target).filter(|&rival| rival != source);
        for rival in Vec::from_iter(rivals) {
            world.unlink::<HostLink<NUMBER>>(rival, target);
        }
    }
}

fn list_sources<const NUMBER: usize>(world: &World, target: Entity) -> dw_list {
    dw_list::of(world.sources::<HostLink<NUMBER>>(target).map(dw_entity::from))
}

fn define(world: &mut World, name: &str, flags: u32) -> Result<dw_component> {
    known_flags(flags, DW_LINK_DESTROY_SOURCES | DW_LINK_EXCLUSIVE)?;
    let links = world.resource_or_default::<DefinedLinks>().0.clone();
    let taken = |name: &str| {
        world.store().find_named(name).filter(|&id| !world.store().info(id).is_loaded())
    };
    if let Some(id) = taken(name).or(taken(&sources_name(name))) {
        let same = HostTypes::of(world).number_of(id).filter(|_| links.contains(&(id, flags)));
        return same.ok_or_else(|| name_is_taken(name));
    }
    let (install, _) = STOCK.get(links.len()).ok_or_else(|| {
        ApiError::argument(format_args!("a world has at most {DW_MAX_LINKS} kinds of link"))
    })?;
    let link = install(world, name, flags)?;
    world.resource_mut::<DefinedLinks>().0.push((link.id, flags));
    Ok(HostTypes::push(world, link))
}

/// Defines a kind of link: a component whose value is the `dw_entity` of its target. Add it to link
/// an entity, its *source*, and remove it to unlink. A query can read it but not write it. A link to
/// an entity that is gone is removed at once. The same name and flags give the same component again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_link_define(
    world: dw_world,
    name: *const c_char,
    flags: u32,
    link: *mut dw_component,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        ask_world(world, (link, "link"), error, |world| define(world, text(name, "name")?, flags))
    }
}

/// Lists the entities that link to `target`, as `dw_entity`, in the order in which they did.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_link_sources(
    world: dw_world,
    target: dw_entity,
    link: dw_component,
    sources: *mut dw_list,
    error: *mut dw_error,
) -> dw_status {
    let ask = |world: &mut World, target| {
        let known = HostTypes::of(world).get(link)?;
        let links = world.try_resource::<DefinedLinks>().map_or(&[][..], |links| &links.0);
        let number = links.iter().position(|&(id, _)| id == known.id);
        let (_, list) = STOCK[number.ok_or_else(|| known.refuse("is not a link"))?];
        Ok(list(world, target))
    };
    // SAFETY: POINTERS.
    unsafe { ask_entity(world, target, (sources, "sources"), error, ask) }
}
