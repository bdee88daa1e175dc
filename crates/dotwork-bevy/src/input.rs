//! Passes Bevy's keyboard and mouse to a game.

use std::hash::Hash;

use bevy_ecs::prelude::World;
use bevy_input::ButtonInput;
use bevy_input::keyboard::KeyCode;
use bevy_input::mouse::{
    AccumulatedMouseMotion, AccumulatedMouseScroll, MouseButton, MouseScrollPixelsPerLine,
};
use dotwork::behaviour::{Input, Key};

/// Feeds `input` what Bevy's keyboard and mouse have done in this frame. Call it once in each.
///
/// The plugin does this for the game's own `Input`. A networked game turns that off, and collects its
/// player's input apart from the world:
///
/// ```
/// use bevy_input::{ButtonInput, keyboard::KeyCode};
/// use dotwork::behaviour::Input;
///
/// let (mut host, mut keys) = (bevy_ecs::world::World::new(), ButtonInput::default());
/// keys.press(KeyCode::KeyW);
/// host.insert_resource(keys);
///
/// let mut player = Input::default();
/// dotwork_bevy::pass_input(&host, &mut player);
/// assert_ne!(player.take_frame(), Default::default());
/// ```
pub fn pass_input(host: &World, input: &mut Input) {
    pass_buttons(host, input, key_of);
    pass_buttons(host, input, mouse_key_of);
    if let Some(motion) = host.get_resource::<AccumulatedMouseMotion>() {
        input.add_mouse_delta(motion.delta.to_array().into());
    }
    if let Some(scroll) = host.get_resource::<AccumulatedMouseScroll>() {
        let ratio = host.get_resource::<MouseScrollPixelsPerLine>().copied().unwrap_or_default();
        input.add_scroll(scroll.to_lines(&ratio).delta.to_array().into());
    }
    #[cfg(feature = "pbr")]
    if let Some(position) = cursor_position(host) {
        input.set_mouse_position(position.to_array().into());
    }
}

#[cfg(feature = "pbr")]
fn cursor_position(host: &World) -> Option<bevy_math::Vec2> {
    use bevy_ecs::prelude::With;
    use bevy_window::{PrimaryWindow, Window};

    host.try_query_filtered::<&Window, With<PrimaryWindow>>()?.single(host).ok()?.cursor_position()
}

fn pass_buttons<B>(host: &World, input: &mut Input, key_of: fn(B) -> Option<Key>)
where
    B: Copy + Eq + Hash + Send + Sync + 'static,
{
    let Some(buttons) = host.get_resource::<ButtonInput<B>>() else { return };
    // Within one frame a button can go up and then down, or down and then up.
    let released = |is_held: bool| {
        let all = buttons.get_just_released().copied();
        all.filter(move |&button| buttons.pressed(button) == is_held).filter_map(key_of)
    };
    released(true).for_each(|key| input.release(key));
    // Pressing a held key again does nothing, except in a world that has not heard of it yet.
    let pressed = buttons.get_just_pressed().chain(buttons.get_pressed()).copied();
    pressed.filter_map(key_of).for_each(|key| input.press(key));
    released(false).for_each(|key| input.release(key));
}

fn mouse_key_of(button: MouseButton) -> Option<Key> {
    Some(match button {
        MouseButton::Left => Key::Mouse0,
        MouseButton::Right => Key::Mouse1,
        MouseButton::Middle => Key::Mouse2,
        MouseButton::Back => Key::Mouse3,
        MouseButton::Forward => Key::Mouse4,
        MouseButton::Other(_) => return None,
    })
}

macro_rules! keys {
    (same: $($same:ident)*; renamed: $($code:ident $key:ident),* $(,)?) => {
        fn key_of(code: KeyCode) -> Option<Key> {
            match code {
                $(KeyCode::$same => Some(Key::$same),)*
                $(KeyCode::$code => Some(Key::$key),)*
                _ => None,
            }
        }
    };
}

keys! {
    same: F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12
        Space Escape Tab Backspace Delete Insert Home End PageUp PageDown CapsLock
        Minus Backslash Semicolon Quote Comma Period Slash;
    renamed: KeyA A, KeyB B, KeyC C, KeyD D, KeyE E, KeyF F, KeyG G, KeyH H, KeyI I, KeyJ J, KeyK K,
        KeyL L, KeyM M, KeyN N, KeyO O, KeyP P, KeyQ Q, KeyR R, KeyS S, KeyT T, KeyU U, KeyV V,
        KeyW W, KeyX X, KeyY Y, KeyZ Z,
        Digit0 Alpha0, Digit1 Alpha1, Digit2 Alpha2, Digit3 Alpha3, Digit4 Alpha4,
        Digit5 Alpha5, Digit6 Alpha6, Digit7 Alpha7, Digit8 Alpha8, Digit9 Alpha9,
        Enter Return, Equal Equals, Backquote BackQuote,
        BracketLeft LeftBracket, BracketRight RightBracket,
        ArrowUp UpArrow, ArrowDown DownArrow, ArrowLeft LeftArrow, ArrowRight RightArrow,
        ShiftLeft LeftShift, ShiftRight RightShift, ControlLeft LeftControl,
        ControlRight RightControl, AltLeft LeftAlt, AltRight RightAlt,
        SuperLeft LeftMeta, SuperRight RightMeta,
        Numpad0 Keypad0, Numpad1 Keypad1, Numpad2 Keypad2, Numpad3 Keypad3, Numpad4 Keypad4,
        Numpad5 Keypad5, Numpad6 Keypad6, Numpad7 Keypad7, Numpad8 Keypad8, Numpad9 Keypad9,
        NumpadDecimal KeypadPeriod, NumpadDivide KeypadDivide, NumpadMultiply KeypadMultiply,
        NumpadSubtract KeypadMinus, NumpadAdd KeypadPlus, NumpadEnter KeypadEnter,
}
