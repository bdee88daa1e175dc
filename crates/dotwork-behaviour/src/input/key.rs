//! Keys and mouse buttons, and their names.

use std::fmt;
use std::str::FromStr;

macro_rules! keys {
    ($($key:ident)*) => {
        /// A key by its place on a US keyboard, or a mouse button. Unity's `KeyCode`.
        ///
        /// It parses from its name in any case, with or without spaces, hyphens and underscores.
        ///
        /// ```
        /// use dotwork::prelude::*;
        /// // A key binding from a settings file:
        /// let sprint: Key = "left shift".parse()?;
        /// assert_eq!(sprint, Key::LeftShift);
        /// # Ok::<(), Box<dyn std::error::Error>>(())
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Key {
            $(#[doc = concat!("`", stringify!($key), "`.")] $key,)*
        }

        impl Key {
            /// Every key.
            pub const ALL: &'static [Self] = &[$(Self::$key),*];

            /// Its name.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$key => stringify!($key),)*
                }
            }
        }
    };
}

// Saves hold keys by their places in this list, so new ones go at its end.
keys! {
    A B C D E F G H I J K L M N O P Q R S T U V W X Y Z
    Alpha0 Alpha1 Alpha2 Alpha3 Alpha4 Alpha5 Alpha6 Alpha7 Alpha8 Alpha9
    F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12
    Space Return Escape Tab Backspace Delete Insert Home End PageUp PageDown CapsLock
    UpArrow DownArrow LeftArrow RightArrow
    LeftShift RightShift LeftControl RightControl LeftAlt RightAlt LeftMeta RightMeta
    Minus Equals LeftBracket RightBracket Backslash Semicolon Quote BackQuote Comma Period Slash
    Keypad0 Keypad1 Keypad2 Keypad3 Keypad4 Keypad5 Keypad6 Keypad7 Keypad8 Keypad9
    KeypadPeriod KeypadDivide KeypadMultiply KeypadMinus KeypadPlus KeypadEnter
    Mouse0 Mouse1 Mouse2 Mouse3 Mouse4
}

/// What people and windowing libraries also call them.
const ALIASES: &[(&str, Key)] = &[
    ("Enter", Key::Return),
    ("Esc", Key::Escape),
    ("Del", Key::Delete),
    ("Spacebar", Key::Space),
    ("Up", Key::UpArrow),
    ("Down", Key::DownArrow),
    ("Left", Key::LeftArrow),
    ("Right", Key::RightArrow),
    ("ArrowUp", Key::UpArrow),
    ("ArrowDown", Key::DownArrow),
    ("ArrowLeft", Key::LeftArrow),
    ("ArrowRight", Key::RightArrow),
    ("Shift", Key::LeftShift),
    ("Ctrl", Key::LeftControl),
    ("Control", Key::LeftControl),
    ("LeftCtrl", Key::LeftControl),
    ("RightCtrl", Key::RightControl),
    ("Alt", Key::LeftAlt),
    ("MouseLeft", Key::Mouse0),
    ("MouseRight", Key::Mouse1),
    ("MouseMiddle", Key::Mouse2),
];

/// The keys that may be named by what they type.
const SYMBOLS: (&str, Key) = ("-=[]\\;'`,./", Key::Minus);
const DIGITS: (&str, Key) = ("0123456789", Key::Alpha0);

impl Key {
    pub(super) const fn bit(self) -> u128 {
        const { assert!(Self::ALL.len() <= 128) };
        1 << self as u32
    }

    fn typing(text: &str) -> Option<Self> {
        let place = |(typed, first): (&str, Self)| Some(first as usize + typed.find(text)?);
        let index = [SYMBOLS, DIGITS].into_iter().filter(|_| text.len() == 1).find_map(place)?;
        Some(Self::ALL[index])
    }
}

impl FromStr for Key {
    type Err = UnknownKey;

    fn from_str(text: &str) -> Result<Self, UnknownKey> {
        let plain = text.replace([' ', '-', '_'], "");
        let mut names =
            Self::ALL.iter().map(|&key| (key.name(), key)).chain(ALIASES.iter().copied());
        let named = names.find(|(name, _)| name.eq_ignore_ascii_case(&plain)).map(|(_, key)| key);
        named.or_else(|| Self::typing(text.trim())).ok_or_else(|| UnknownKey(text.to_owned()))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The error for text that names no [`Key`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownKey(String);

impl fmt::Display for UnknownKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "no key is called `{}`; use a letter, a digit, or a name such as `space`, `return`, \
             `escape`, `left-shift`, `up`, `f1` or `mouse0`",
            self.0
        )
    }
}

impl std::error::Error for UnknownKey {}
