//! A behaviour type with its Rust type erased.

use std::any::{Any, TypeId};

use dotwork_authoring::{ComponentType, FieldKind, Value};
use dotwork_ecs::World;

use super::Id;
use super::column::{self, AnyColumn, Column, Visit};
use crate::{Behaviour, Contact, Context, Error, Requirement};

/// The value of a behaviour that is not on an object yet.
pub(crate) type Unplaced = Box<dyn Any + Send>;

/// A phase that visits every live behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pass {
    FixedUpdate,
    Update,
    LateUpdate,
}

/// A callback for one behaviour.
#[derive(Clone, Copy)]
pub(crate) enum Notice<'a> {
    Awake,
    Enable,
    Start,
    Disable,
    Destroy,
    Validate,
    Contact(&'a Contact),
    Message(&'a dyn Any),
}

#[derive(Clone, Copy)]
pub(crate) struct Kind {
    pub name: &'static str,
    pub former_names: &'static [&'static str],
    pub rust_type: TypeId,
    pub component_type: fn() -> ComponentType,
    pub field_kind: fn() -> FieldKind,
    pub execution_order: i32,
    pub is_unique: bool,
    pub requires: &'static [Requirement],
    /// Its place in the order of execution.
    pub rank: usize,
    /// By [`Pass`]: whether it has been seen to lack the callback.
    pub lacks: [bool; 3],
    pub initial: fn() -> Unplaced,
    pub from_value: fn(&Value) -> Result<Unplaced, dotwork_authoring::Error>,
    pub column: fn(&World) -> Option<&dyn AnyColumn>,
    pub column_mut: fn(&mut World) -> &mut dyn AnyColumn,
    pub notify: fn(&mut World, Id, Notice<'_>) -> Result<(), Error>,
    pub run: fn(&mut World, usize, Pass) -> Visit,
}

impl Kind {
    pub fn of<B: Behaviour>() -> Self {
        Self {
            name: B::NAME,
            former_names: B::FORMER_NAMES,
            rust_type: TypeId::of::<B>(),
            component_type: ComponentType::fields_only::<B>,
            field_kind: B::kind,
            execution_order: B::EXECUTION_ORDER,
            is_unique: B::UNIQUE,
            requires: B::REQUIRES,
            rank: 0,
            lacks: [false; 3],
            initial: || Box::new(B::initial()),
            from_value: |value| Ok(Box::new(B::from_value(value)?)),
            column: |world| Some(world.try_resource::<Column<B>>()?),
            column_mut: |world| world.resource_or_default::<Column<B>>(),
            notify: |world, id, notice| {
                column::call(world, id, |this: &mut B, cx| notify(this, cx, notice))
            },
            run: |world, kind, pass| match pass {
                Pass::FixedUpdate => column::run(world, kind, pass, B::fixed_update),
                Pass::Update => column::run(world, kind, pass, B::update),
                Pass::LateUpdate => column::run(world, kind, pass, B::late_update),
            },
        }
    }
}

fn notify<B: Behaviour>(this: &mut B, cx: &mut Context<'_, B>, notice: Notice<'_>) {
    match notice {
        Notice::Awake => this.awake(cx),
        Notice::Enable => this.on_enable(cx),
        Notice::Start => this.start(cx),
        Notice::Disable => this.on_disable(cx),
        Notice::Destroy => this.on_destroy(cx),
        Notice::Validate => this.on_validate(cx),
        Notice::Message(message) => this.on_message(cx, message),
        Notice::Contact(Contact::CollisionEnter(hit)) => this.on_collision_enter(cx, hit),
        Notice::Contact(Contact::CollisionStay(hit)) => this.on_collision_stay(cx, hit),
        Notice::Contact(Contact::CollisionExit(hit)) => this.on_collision_exit(cx, hit),
        Notice::Contact(&Contact::TriggerEnter(other)) => this.on_trigger_enter(cx, other),
        Notice::Contact(&Contact::TriggerStay(other)) => this.on_trigger_stay(cx, other),
        Notice::Contact(&Contact::TriggerExit(other)) => this.on_trigger_exit(cx, other),
        Notice::Contact(&Contact::JointBreak(force)) => this.on_joint_break(cx, force),
        Notice::Contact(Contact::ControllerHit(hit)) => this.on_controller_collider_hit(cx, hit),
    }
}
