//! Comparing the names of types, fields and keys, in which case and underscores do not count.

/// Edit distance is quadratic, so longer names get no suggestion.
const LONGEST_SUGGESTION: usize = 128;

fn significant(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|&c| c != '_').flat_map(char::to_lowercase)
}

/// Whether two names are equal apart from case and underscores.
pub fn names_match(a: &str, b: &str) -> bool {
    a == b || significant(a).eq(significant(b))
}

/// The spelling that all matching names share.
pub(crate) fn fold(name: &str) -> String {
    significant(name).collect()
}

/// The first of the candidates nearest to `given`, if it is near enough to be a slip.
pub(crate) fn closest<'a>(
    given: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let given = fold(given);
    if given.is_empty() || given.len() > LONGEST_SUGGESTION {
        return None;
    }
    let tolerance = given.chars().count().div_ceil(3);
    let distance = |candidate: &str| {
        let candidate = fold(candidate);
        let (short, long) =
            if given.len() < candidate.len() { (&given, &candidate) } else { (&candidate, &given) };
        if long.len() <= LONGEST_SUGGESTION {
            let distance = strsim::osa_distance(short, long);
            if distance <= tolerance && distance < long.chars().count() {
                return Some(distance);
            }
        }
        (short.len() >= 4 && long.contains(short.as_str())).then_some(tolerance + 1)
    };
    let near = candidates.into_iter().filter_map(|name| Some((distance(name)?, name)));
    near.min_by_key(|&(distance, _)| distance).map(|(_, name)| name)
}

/// `a`, `b`, `c`: names for a message, cut short when there are many.
pub(crate) fn list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let mut shown: Vec<String> = names.by_ref().take(16).map(quote).collect();
    shown.extend(names.next().map(|_| "...".to_owned()));
    if shown.is_empty() { "none".to_owned() } else { shown.join(", ") }
}

/// A user's text in backticks, cut short when it is long.
pub(crate) fn quote(text: &str) -> String {
    match text.char_indices().nth(120) {
        Some((end, _)) => format!("`{}...`", &text[..end]),
        None => format!("`{text}`"),
    }
}
