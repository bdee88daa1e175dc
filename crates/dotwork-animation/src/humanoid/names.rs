//! What a joint's name says about it, in the conventions of the common rigging and capture tools.

use super::bone::{Limb, Side};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Hips,
    Neck,
    Head,
    Limb(Limb, Section),
    /// Numbered from the thumb.
    Finger(usize),
    Toes,
    /// A control, socket, twist bone or the like, whatever part it is named after.
    Helper,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Section {
    /// "Shoulder" or "hip", which is the upper bone in some rigs and comes before it in others.
    Girdle,
    Upper,
    /// Just "arm" or "leg".
    Any,
    Lower,
    End,
}

/// The first row with a word of the name decides.
const VOCABULARY: &[(Role, &str)] = &[
    (
        Role::Helper,
        "ik pole target ctrl ctl control twist roll end nub tip top slot socket mch org share \
         helper metacarpal assimp",
    ),
    (Role::Toes, "toe toes toebase ball"),
    (Role::Finger(0), "thumb"),
    (Role::Finger(1), "index"),
    (Role::Finger(2), "middle mid"),
    (Role::Finger(3), "ring"),
    (Role::Finger(4), "little pinky"),
    (Role::Limb(Limb::Arm, Section::End), "hand wrist"),
    (Role::Limb(Limb::Arm, Section::Lower), "forearm lowerarm lowarm armlower elbow radius"),
    (Role::Limb(Limb::Arm, Section::Upper), "upperarm uparm armupper humerus bicep shldr"),
    (Role::Limb(Limb::Arm, Section::Girdle), "shoulder clavicle collar"),
    (Role::Limb(Limb::Arm, Section::Any), "arm"),
    (Role::Limb(Limb::Leg, Section::End), "foot ankle"),
    (Role::Limb(Limb::Leg, Section::Lower), "lowerleg lowleg leglower calf shin knee tibia"),
    (Role::Limb(Limb::Leg, Section::Upper), "upperleg upleg legupper thigh femur"),
    (Role::Limb(Limb::Leg, Section::Any), "leg"),
    (Role::Hips, "hips hip hipjoint pelvis"),
    (Role::Neck, "neck lowerneck upperneck"),
    (Role::Head, "head"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Meaning {
    pub side: Option<Side>,
    pub role: Option<Role>,
}

impl Meaning {
    pub fn of(name: &str) -> Self {
        // What precedes these marks names the character or the file.
        let mut words = words(name.rsplit([':', '|']).next().unwrap_or(name));
        let side = words.iter_mut().find_map(take_side);
        words.retain(|word| !word.is_empty());
        let pairs: Vec<String> = words.windows(2).map(<[String]>::concat).collect();
        let is_used = |known: &str| words.iter().chain(&pairs).any(|word| word == known);
        let role = VOCABULARY.iter().find(|(_, known)| known.split(' ').any(is_used));
        let role = role.map(|&(role, _)| match role {
            Role::Hips if side.is_some() => Role::Limb(Limb::Leg, Section::Girdle),
            role => role,
        });
        Self { side, role }
    }
}

/// The words of a name in lower case: `LUpperArm_02` has `l`, `upper` and `arm`.
fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut words: Vec<String> = Vec::new();
    for (index, letter) in letters.iter().enumerate().filter(|(_, it)| it.is_alphabetic()) {
        let before = index.checked_sub(1).map(|index| letters[index]);
        let starts_lower_case = letters.get(index + 1).is_some_and(|next| next.is_lowercase());
        let continues = before.is_some_and(|before| {
            let is_capital = letter.is_uppercase() && (before.is_lowercase() || starts_lower_case);
            before.is_alphabetic() && !is_capital
        });
        match words.last_mut() {
            Some(word) if continues => word.extend(letter.to_lowercase()),
            _ => words.push(letter.to_lowercase().collect()),
        }
    }
    words
}

/// Removes the mark of a side from `word`, if it has one.
fn take_side(word: &mut String) -> Option<Side> {
    let is_known = |rest: &&str| {
        rest.is_empty()
            || VOCABULARY.iter().any(|(_, known)| known.split(' ').any(|it| it == *rest))
    };
    let (side, rest) = Side::BOTH.into_iter().find_map(|side| {
        let (initial, spellings) = side.pick(('l', ["left", "左"]), ('r', ["right", "右"]));
        let spelled_out = |mark: &str| word.strip_prefix(mark).or(word.strip_suffix(mark));
        let rest = spellings.into_iter().find_map(spelled_out);
        Some((side, rest.or(word.strip_prefix(initial).filter(is_known))?.to_owned()))
    })?;
    *word = rest;
    Some(side)
}
