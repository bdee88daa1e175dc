//! Turns a behaviour type into the table of functions by which the runtime knows it.

use std::any::TypeId;

use dotwork_authoring::AuthoringType;
use dotwork_ecs::{Component, Entity, World};

use crate::column::{self, BehaviourColumn};
use crate::runtime::{BehaviourType, LifecycleCall, RequiredType, UpdatePass};
use crate::{Behaviour, Contact, Context, Requirement};

impl BehaviourType {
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
            column: |world| Some(world.try_resource::<BehaviourColumn<B>>()?),
            column_mut: |world| world.resource_or_default::<BehaviourColumn<B>>(),
            unpack: column::unpack::<B>,
            notify: |world, id, notice| {
                column::call(world, id, |this: &mut B, cx| notify(this, cx, notice))
            },
            run: |world, kind, pass| match pass {
                UpdatePass::FixedUpdate => column::run(world, kind, pass, B::fixed_update),
                UpdatePass::Update => column::run(world, kind, pass, B::update),
                UpdatePass::LateUpdate => column::run(world, kind, pass, B::late_update),
            },
        }
    }
}

fn notify<B: Behaviour>(this: &mut B, cx: &mut Context<'_, B>, notice: LifecycleCall<'_>) {
    match notice {
        LifecycleCall::Awake => this.awake(cx),
        LifecycleCall::Enable => this.on_enable(cx),
        LifecycleCall::Start => this.start(cx),
        LifecycleCall::Disable => this.on_disable(cx),
        LifecycleCall::Destroy => this.on_destroy(cx),
        LifecycleCall::Validate => this.on_validate(cx),
        LifecycleCall::Message(message) => this.on_message(cx, message),
        LifecycleCall::Timer(method, value) => {
            if let Err(error) = B::TIMERS[method].call(this, cx, value) {
                cx.report_error(B::NAME, error);
            }
        }
        LifecycleCall::Contact(Contact::CollisionEnter(hit)) => this.on_collision_enter(cx, hit),
        LifecycleCall::Contact(Contact::CollisionStay(hit)) => this.on_collision_stay(cx, hit),
        LifecycleCall::Contact(Contact::CollisionExit(hit)) => this.on_collision_exit(cx, hit),
        LifecycleCall::Contact(&Contact::TriggerEnter(other)) => this.on_trigger_enter(cx, other),
        LifecycleCall::Contact(&Contact::TriggerStay(other)) => this.on_trigger_stay(cx, other),
        LifecycleCall::Contact(&Contact::TriggerExit(other)) => this.on_trigger_exit(cx, other),
        LifecycleCall::Contact(&Contact::JointBreak(force)) => this.on_joint_break(cx, force),
        LifecycleCall::Contact(Contact::ControllerHit(hit)) => {
            this.on_controller_collider_hit(cx, hit)
        }
    }
}

impl Requirement {
    /// Another behaviour. A missing one is added with its fields at their defaults.
    pub const fn behaviour<B: Behaviour>() -> Self {
        Self { rust_type: TypeId::of::<B>, needed: RequiredType::Behaviour(BehaviourType::of::<B>) }
    }

    /// A component of the object's entity. A missing one is added as its default.
    pub const fn component<T: Component + Default>() -> Self {
        Self { rust_type: TypeId::of::<T>, needed: RequiredType::Component(add_if_missing::<T>) }
    }
}

fn add_if_missing<T: Component + Default>(world: &mut World, entity: Entity) {
    if !world.has::<T>(entity) {
        // Only a hook that destroyed the entity can make this fail, and then nothing needs it.
        _ = world.add(entity, T::default());
    }
}
