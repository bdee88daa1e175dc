use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::support::*;

/// Ends the process when the test does, however that is.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn a_wrong_edit_is_reported_and_the_next_is_applied() {
    let folder = Folder::new().with("a.toml", SCENE);
    // The frames only bound how long a failure can take.
    let mut command = folder.command("run a.toml --watch --frames 6000 --dt 0.02");
    let mut running =
        Running(command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
    let mut notes = BufReader::new(running.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(notes.next().unwrap().starts_with("watching: "));

    // As editors do, so that the file is never seen half written.
    let save = |text: String| {
        fs::write(folder.path("a.tmp"), text).unwrap();
        fs::rename(folder.path("a.tmp"), folder.path("a.toml")).unwrap();
    };
    save(SCENE.replace("90", "fast"));
    let note = notes.next().unwrap();
    assert!(note.starts_with("error: a.toml:5:"), "{note}");
    save(SCENE.replace("90", "180"));
    assert_eq!(notes.next().unwrap(), "rebaked: 1 entity changed, 0 created, 0 destroyed");
}

#[test]
fn watching_without_edits_ends_like_a_plain_run() {
    let folder = Folder::new().with("a.toml", SCENE);
    let [plain, watched] =
        ["", "--watch"].map(|flag| folder.json(&format!("run a.toml --frames 3 {flag}")));
    assert_eq!((&plain["hash"], &plain["objects"]), (&watched["hash"], &watched["objects"]));
    assert_eq!(plain["checksum"], watched["checksum"]);
}
