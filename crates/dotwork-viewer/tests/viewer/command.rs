use std::fs;
use std::path::Path;
use std::process::Command;

/// The status and the standard error of the command, run in `folder`.
fn viewer(folder: &Path, arguments: &str, variables: &[(&str, &str)]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dotwork-viewer"));
    command.current_dir(folder).args(arguments.split(' ')).envs(variables.iter().copied());
    let output = command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn every_sample_gives_a_screenshot() {
    let folder = tempfile::tempdir().unwrap();
    for sample in dotwork_samples::game().samples() {
        let name = sample.name();
        let (status, errors) = viewer(
            folder.path(),
            &format!("{name} --screenshot {name}.png --frames 2 --size 700x400"),
            &[],
        );
        assert_eq!(status, 0, "{name}: {errors}");
        let bytes = fs::read(folder.path().join(format!("{name}.png"))).unwrap();
        let decoder = png::Decoder::new(std::io::Cursor::new(bytes));
        assert_eq!(decoder.read_info().unwrap().info().size(), (700, 400));
    }
}

#[test]
fn with_no_gpu_it_says_so_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    // No platform has the browser's backend.
    let (status, errors) =
        viewer(folder.path(), "guards --screenshot out.png", &[("WGPU_BACKEND", "webgpu")]);
    assert!(status == 1 && errors.contains("no usable GPU"), "{errors}");
    assert!(!folder.path().join("out.png").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_it_points_to_screenshots() {
    let (status, errors) = viewer(Path::new("."), "guards", &[]);
    assert!(status == 1 && errors.contains("--screenshot"), "{errors}");
}

#[test]
fn bad_input_and_bad_usage_have_their_statuses() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("bad.toml"), "[[object]]\nname = 'A'\nMeshRender = {}").unwrap();
    let cases = [
        ("bad.toml", 1, "bad.toml:3"),
        ("gaurds", 1, "the samples are"),
        ("guards --select Nobody", 1, "no object `Nobody`"),
        ("guards --screenshot bad.toml", 1, "end it with .png"),
        ("guards --size 0x0", 2, "1280x800"),
        ("guards --angles 90", 2, "180,20"),
        ("guards --distance 0", 2, "0.01"),
        ("guards --press nokey@1", 2, "nokey"),
    ];
    for (arguments, expected, message) in cases {
        let (status, errors) = viewer(folder.path(), arguments, &[]);
        assert!(status == expected && errors.contains(message), "{arguments}: {status} {errors}");
    }
}

#[test]
fn the_scene_alone_can_be_pictured_from_any_side() {
    let folder = tempfile::tempdir().unwrap();
    let cube = |name: &str, z: i32| {
        let renderer = format!("MeshRenderer = {{ color = '{name}', unlit = true }}");
        format!("[[object]]\nname = '{name}'\nposition = [0, 0, {z}]\n{renderer}\n")
    };
    fs::write(folder.path().join("two.toml"), cube("red", -1) + &cube("blue", 1)).unwrap();
    let count_of = |color: [u8; 3], view: &str| {
        let arguments = format!("two.toml --screenshot a.png --size 64x64 --no-panels {view}");
        let (status, errors) = viewer(folder.path(), &arguments, &[]);
        assert_eq!(status, 0, "{errors}");
        let file = std::io::Cursor::new(fs::read(folder.path().join("a.png")).unwrap());
        let mut pixels = [[0; 3]; 64 * 64];
        png::Decoder::new(file).read_info().unwrap().next_frame(pixels.as_flattened_mut()).unwrap();
        pixels.iter().filter(|&&pixel| pixel == color).count()
    };
    assert_eq!(count_of([0, 0, 255], "--angles 0,0"), 0);
    assert_eq!(count_of([0, 0, 255], "--angles -180,0 --select blue --distance 1"), 64 * 64);
}
