//! Arguments, files and output. wasm32 has none of its own, so there they come from `run.mjs`.

pub use platform::{fail, print, read, start, write};

#[cfg(not(target_arch = "wasm32"))]
mod platform {
    use std::io::Write;
    use std::{env, fs, io, process};

    use dotwork::ecs::BoxError;

    /// Gives the program's arguments.
    pub fn start() -> Vec<String> {
        env::args().skip(1).collect()
    }

    pub fn read(path: &str) -> Result<Vec<u8>, BoxError> {
        fs::read(path).map_err(|error| format!("cannot read {path}: {error}").into())
    }

    pub fn write(path: &str, bytes: &[u8]) -> Result<(), BoxError> {
        fs::write(path, bytes).map_err(|error| format!("cannot write {path}: {error}").into())
    }

    pub fn print(text: &str) -> Result<(), BoxError> {
        Ok(io::stdout().write_all(text.as_bytes())?)
    }

    pub fn fail(message: &str) -> ! {
        _ = writeln!(io::stderr(), "{message}");
        process::exit(1)
    }
}

/// An import that fails throws, which ends the program.
#[cfg(target_arch = "wasm32")]
#[allow(unsafe_code)]
mod platform {
    use dotwork::ecs::BoxError;

    mod imports {
        #[link(wasm_import_module = "host")]
        unsafe extern "C" {
            /// Readies the arguments, joined by zero bytes, for `take`. Gives their length.
            pub safe fn arguments() -> usize;
            /// Readies a file's content for `take`. Gives its length.
            pub fn open(path: *const u8, path_len: usize) -> usize;
            /// Copies what is ready to `target`.
            pub fn take(target: *mut u8);
            pub fn write(path: *const u8, path_len: usize, bytes: *const u8, len: usize);
            pub fn print(text: *const u8, len: usize);
            pub fn fail(text: *const u8, len: usize) -> !;
        }
    }

    /// `len` must be what the latest `arguments` or `open` gave.
    unsafe fn take(len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        // SAFETY: the host writes `len` bytes.
        unsafe { imports::take(bytes.as_mut_ptr()) };
        bytes
    }

    /// Has panics reported, and gives the program's arguments.
    pub fn start() -> Vec<String> {
        std::panic::set_hook(Box::new(|panic| fail(&panic.to_string())));
        // SAFETY: the length is the host's.
        let joined = unsafe { take(imports::arguments()) };
        String::from_utf8_lossy(&joined).split('\0').map(String::from).collect()
    }

    pub fn read(path: &str) -> Result<Vec<u8>, BoxError> {
        // SAFETY: the host only reads the path, and the length is its own.
        Ok(unsafe { take(imports::open(path.as_ptr(), path.len())) })
    }

    pub fn write(path: &str, bytes: &[u8]) -> Result<(), BoxError> {
        // SAFETY: the host only reads the two slices.
        unsafe { imports::write(path.as_ptr(), path.len(), bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    pub fn print(text: &str) -> Result<(), BoxError> {
        // SAFETY: the host only reads the text.
        unsafe { imports::print(text.as_ptr(), text.len()) };
        Ok(())
    }

    pub fn fail(message: &str) -> ! {
        // SAFETY: the host only reads the text.
        unsafe { imports::fail(message.as_ptr(), message.len()) }
    }
}
