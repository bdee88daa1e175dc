//! What a joint's name says about it, in the conventions of the common rigging and capture tools.

use super::bone::{BodySide, Limb};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BoneRole {
    Hips,
    Neck,
    Head,
    Limb(Limb, LimbSection),
    /// Numbered from the thumb.
    Finger(usize),
    Toes,
    /// A control, socket, twist bone or the like, whatever part it is named after.
    Helper,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LimbSection {
    /// "Shoulder" or "hip", which is the upper bone in some rigs and comes before it in others.
    Girdle,
    Upper,
    /// Just "arm" or "leg".
    Any,
    Lower,
    End,
}

/// The first row with a word of the name decides.
const VOCABULARY: &[(BoneRole, &str)] = &[
    (
        BoneRole::Helper,
        "ik pole target ctrl ctl control twist roll end nub tip top slot socket mch org share \
         helper metacarpal assimp",
    ),
    (BoneRole::Toes, "toe toes toebase ball"),
    (BoneRole::Finger(0), "thumb"),
    (BoneRole::Finger(1), "index"),
    (BoneRole::Finger(2), "middle mid"),
    (BoneRole::Finger(3), "ring"),
    (BoneRole::Finger(4), "little pinky"),
    (BoneRole::Limb(Limb::Arm, LimbSection::End), "hand wrist"),
    (
        BoneRole::Limb(Limb::Arm, LimbSection::Lower),
        "forearm lowerarm lowarm armlower elbow radius",
    ),
    (BoneRole::Limb(Limb::Arm, LimbSection::Upper), "upperarm uparm armupper humerus bicep shldr"),
    (BoneRole::Limb(Limb::Arm, LimbSection::Girdle), "shoulder clavicle collar"),
    (BoneRole::Limb(Limb::Arm, LimbSection::Any), "arm"),
    (BoneRole::Limb(Limb::Leg, LimbSection::End), "foot ankle"),
    (
        BoneRole::Limb(Limb::Leg, LimbSection::Lower),
        "lowerleg lowleg leglower calf shin knee tibia",
    ),
    (BoneRole::Limb(Limb::Leg, LimbSection::Upper), "upperleg upleg legupper thigh femur"),
    (BoneRole::Limb(Limb::Leg, LimbSection::Any), "leg"),
    (BoneRole::Hips, "hips hip hipjoint pelvis"),
    (BoneRole::Neck, "neck lowerneck upperneck"),
    (BoneRole::Head, "head"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct NameMeaning {
    pub side: Option<BodySide>,
    pub role: Option<BoneRole>,
}

impl NameMeaning {
    pub fn of(name: &str) -> Self {
        // What precedes these marks names the character or the file.
        let mut words = words(name.rsplit([':', '|']).next().unwrap_or(name));
        let side = words.iter_mut().find_map(take_side);
        words.retain(|word| !word.is_empty());
        let pairs: Vec<String> = words.windows(2).map(<[String]>::concat).collect();
        let is_used = |known: &str| words.iter().chain(&pairs).any(|word| word == known);
        let role = VOCABULARY.iter().find(|(_, known)| known.split(' ').any(is_used));
        let role = role.map(|&(role, _)| match role {
            BoneRole::Hips if side.is_some() => BoneRole::Limb(Limb::Leg, LimbSection::Girdle),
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
fn take_side(word: &mut String) -> Option<BodySide> {
    let is_known = |rest: &&str| {
        rest.is_empty()
            || VOCABULARY.iter().any(|(_, known)| known.split(' ').any(|it| it == *rest))
    };
    let (side, rest) = BodySide::BOTH.into_iter().find_map(|side| {
        let (initial, spellings) = side.pick(('l', ["left", "左"]), ('r', ["right", "右"]));
        let spelled_out = |mark: &str| word.strip_prefix(mark).or(word.strip_suffix(mark));
        let rest = spellings.into_iter().find_map(spelled_out);
        Some((side, rest.or(word.strip_prefix(initial).filter(is_known))?.to_owned()))
    })?;
    *word = rest;
    Some(side)
}
