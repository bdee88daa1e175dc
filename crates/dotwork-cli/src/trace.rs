//! A profile in the Trace Event format, which Perfetto and `chrome://tracing` open.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

use dotwork::ecs::Profile;
use dotwork::scene::{SceneError, replace_file};
use serde_json::{Value, json};

use crate::console::json_text;

pub(crate) fn write(profile: &Profile, file: &Path) -> Result<(), SceneError> {
    replace_file(file, json_text(&json!({ "traceEvents": events(profile) })).as_bytes())
}

fn events(profile: &Profile) -> Vec<Value> {
    let job_spans =
        || profile.jobs.iter().flat_map(|job| job.spans.iter().map(move |span| (job, span)));
    let starts = profile
        .systems
        .iter()
        .map(|span| span.start)
        .chain(job_spans().map(|(_, span)| span.start));
    let Some(origin) = starts.min() else { return Vec::new() };
    let event = |name: &str, category: &str, thread: usize, times: [Instant; 2], args: Value| {
        let [start, length] =
            [times[0] - origin, times[1] - times[0]].map(|time| time.as_nanos() as f64 / 1e3);
        json!({
            "name": name, "cat": category, "ph": "X", "pid": 1, "tid": thread,
            "ts": start, "dur": length, "args": args,
        })
    };
    let systems = (profile.systems.iter()).map(|span| {
        event(&span.name, "system", 0, [span.start, span.end], json!({ "frame": span.frame }))
    });
    let jobs = job_spans().map(|(job, span)| {
        let args = json!({ "job": job.id, "waited_for": job.waited_for });
        event(&job.label, "job", span.thread, [span.start, span.end], args)
    });
    let threads: BTreeSet<usize> = job_spans().map(|(_, span)| span.thread).chain([0]).collect();
    let names = threads.into_iter().map(|thread| {
        let name = if thread == 0 { "caller".to_owned() } else { format!("worker {thread}") };
        json!({ "name": "thread_name", "ph": "M", "pid": 1, "tid": thread, "args": { "name": name } })
    });
    systems.chain(jobs).chain(names).collect()
}
