use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const SCENE: &str = "\
[[object]]
name = 'Wheel'
position = [1, 2, 3]
[object.RotationSpeed]
DegreesPerSecond = 90

[[object]]
name = 'Hub'
parent = 'Wheel'
position = [0, 0, 2]
[object.MeshRenderer]

[[object]]
name = 'Lamp'
active = false
";

/// An empty folder in which the command runs.
pub struct Folder(TempDir);

pub struct Outcome {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_dotwork"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        let output = self.command(line).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { status: output.status.code().unwrap(), out, err }
    }

    #[track_caller]
    pub fn succeed(&self, line: &str) -> String {
        let Outcome { status, out, err } = self.run(line);
        assert_eq!(status, 0, "`{line}` said: {err}");
        out
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.succeed(&format!("{line} --json"))).unwrap()
    }

    /// The message of a command that must fail with `status` and no result.
    #[track_caller]
    pub fn fail(&self, line: &str, status: i32) -> String {
        let outcome = self.run(line);
        assert_eq!((outcome.status, &*outcome.out), (status, ""), "`{line}` said: {}", outcome.err);
        outcome.err
    }
}

pub fn object<'a>(result: &'a Value, name: &str) -> &'a Value {
    let objects = result["objects"].as_array().unwrap();
    objects.iter().find(|object| object["name"] == name).unwrap_or_else(|| panic!("no `{name}`"))
}

#[track_caller]
pub fn assert_near(found: &Value, expected: &[f64]) {
    let found: Vec<f64> = serde_json::from_value(found.clone()).unwrap();
    let near = found.len() == expected.len()
        && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3);
    assert!(near, "{found:?} is not {expected:?}");
}
