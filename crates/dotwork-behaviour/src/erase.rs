//! Turns a behaviour type into the table of functions by which the runtime knows it.

use std::any::TypeId;

use dotwork_authoring::AuthoringType;
use dotwork_ecs::{Component, Entity, World};

use crate::column::{self, Column};
use crate::runtime::{Kind, Needed, Notice, Pass};
use crate::{Behaviour, Contact, Context, Requirement};

impl Kind {
    pub fn of<B: Behaviour>() -> Self {
        Self {
            name: B::NAME,
            former_names: B::FORMER_NAMES,
            rust_type: TypeId::of::<B>(),
            component_type: AuthoringType::fields_only::<B>,
            field_kind: B::kind,
            execution_order: B::EXECUTION_ORDER,
            is_unique: B::UNIQUE,
            requires: B::REQUIRES,
            timer: |method| B::TIMERS.get(method).map(|timer| timer.kind()),
            rank: 0,
            lacks: [false; 3],
            initial: || Box::new(B::initial()),
            from_value: |value| Ok(Box::new(B::from_value(value)?)),
            column: |world| Some(world.try_resource::<Column<B>>()?),
            column_mut: |world| world.resource_or_default::<Column<B>>(),
            unpack: column::unpack::<B>,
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
        Notice::Timer(method, value) => {
            if let Err(error) = B::TIMERS[method].call(this, cx, value) {
                cx.report_error(B::NAME, error);
            }
        }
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

impl Requirement {
    /// Another behaviour. A missing one is added with its fields at their defaults.
    pub const fn behaviour<B: Behaviour>() -> Self {
        Self { rust_type: TypeId::of::<B>, needed: Needed::Behaviour(Kind::of::<B>) }
    }

    /// A component of the object's entity. A missing one is added as its default.
    pub const fn component<T: Component + Default>() -> Self {
        Self { rust_type: TypeId::of::<T>, needed: Needed::Component(add_if_missing::<T>) }
    }
}

fn add_if_missing<T: Component + Default>(world: &mut World, entity: Entity) {
    if !world.has::<T>(entity) {
        // Only a hook that destroyed the entity can make this fail, and then nothing needs it.
        _ = world.add(entity, T::default());
    }
}
