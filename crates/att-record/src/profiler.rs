//! Finding rocprofv3, checking that it can trace, and its command lines.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use walkdir::WalkDir;

use crate::{Ending, Error, Recipe, Supervisor};

const PROGRAM: &str = "rocprofv3";
const USUAL_ROCM: &str = "/opt/rocm";
pub(crate) const DECODER_LIBRARY: &str = "librocprof-trace-decoder.so";

/// The first releases with thread trace: of ROCm, and of rocprofv3 itself.
const FIRST_ROCM: [u32; 2] = [7, 0];
const FIRST_PROFILER: [u32; 2] = [1, 0];

/// From this release of ROCm on, AMD's guide no longer asks for the decoder to be installed.
const FIRST_ROCM_WITH_DECODER: [u32; 2] = [7, 13];

const VERSION_TIMEOUT: Duration = Duration::from_secs(30);

/// How deep the decoder library is looked for below each folder.
const SEARCHED_DEPTH: usize = 3;

/// These record the duration of every launch, whatever is traced. A table holds less of the user's than the default
/// database, which has the whole environment.
const DURATION_OPTIONS: [&str; 2] = ["--kernel-trace", "--output-format=csv"];

/// A rocprofv3.
#[derive(Clone, Debug)]
pub struct Profiler {
    /// `None` if it was not found.
    path: Option<PathBuf>,
    /// Where its decoder library is, if not where it looks by itself.
    decoder_folder: Option<PathBuf>,
}

impl Profiler {
    /// The one at `path`, or else the first on the PATH or in ROCm's folder. It need not exist until it is
    /// [checked](Self::check).
    pub fn find(path: Option<PathBuf>, decoder_folder: Option<PathBuf>) -> Self {
        let roots = env::var_os("ROCM_PATH").into_iter().chain([USUAL_ROCM.into()]);
        let folders =
            folders_in("PATH").into_iter().chain(roots.map(|root| Path::new(&root).join("bin")));
        let found = || folders.map(|folder| folder.join(PROGRAM)).find(|path| path.is_file());
        // rocprofv3 7.0 takes each character of this variable for a folder, so it is given as an option.
        let of_variable = env::var_os("ROCPROF_ATT_LIBRARY_PATH").filter(|value| !value.is_empty());
        Self {
            path: path.or_else(found),
            decoder_folder: decoder_folder.or(of_variable.map(PathBuf::from)),
        }
    }

    /// Makes sure that it has thread trace, and the library that it needs for that.
    ///
    /// # Errors
    ///
    /// Says what to install.
    pub fn check(&self, supervisor: &Supervisor<'_>) -> Result<(), Error> {
        let path = self.path.as_ref().ok_or(Error::NoProfiler)?;
        let text = version_text(path, supervisor)?;
        let rocm = version_in(&text, "rocm_version");
        let own = version_in(&text, "version");
        if rocm < Some(FIRST_ROCM) && own < Some(FIRST_PROFILER) {
            let finding = match rocm {
                Some([major, minor]) => format!("is of ROCm {major}.{minor}"),
                None => "does not say which ROCm it is of".to_owned(),
            };
            return Err(Error::OldProfiler { path: path.clone(), finding });
        }
        let folders = self.library_folders(path);
        let has_own_decoder =
            self.decoder_folder.is_none() && rocm >= Some(FIRST_ROCM_WITH_DECODER);
        if has_own_decoder || folders.iter().any(|folder| has_decoder(folder)) {
            return Ok(());
        }
        let names = Vec::from_iter(folders.iter().map(|folder| folder.display().to_string()));
        Err(Error::NoDecoder { searched: names.join(" or ") })
    }

    /// Where it looks for the decoder library.
    fn library_folders(&self, path: &Path) -> Vec<PathBuf> {
        if let Some(folder) = &self.decoder_folder {
            return vec![folder.clone()];
        }
        let real = fs::canonicalize(path).unwrap_or(path.to_owned());
        let mut folders = folders_in("LD_LIBRARY_PATH");
        folders.extend(real.ancestors().nth(2).map(|rocm| rocm.join("lib")));
        folders
    }

    /// The command that traces `program`, which is followed by its arguments, into `folder`.
    pub fn trace(&self, recipe: &Recipe, folder: &Path, program: &[OsString]) -> Command {
        let mut command = self.command();
        command.args(recipe.options());
        if let Some(decoder_folder) = &self.decoder_folder {
            command.arg(joined("--att-library-path=", decoder_folder));
        }
        command.args(DURATION_OPTIONS).args(&recipe.passed_through);
        with_folder_and_program(command, folder, program)
    }

    /// The command that only records the durations of its launches.
    pub fn time(&self, folder: &Path, program: &[OsString]) -> Command {
        let mut command = self.command();
        command.args(DURATION_OPTIONS);
        with_folder_and_program(command, folder, program)
    }

    fn command(&self) -> Command {
        Command::new(self.path.as_deref().unwrap_or(Path::new(PROGRAM)))
    }
}

fn with_folder_and_program(mut command: Command, folder: &Path, program: &[OsString]) -> Command {
    // The program may change its working folder before anything is written.
    let folder = std::path::absolute(folder).unwrap_or(folder.to_owned());
    command.arg(joined("--output-directory=", &folder)).arg("--").args(program);
    command
}

fn joined(option: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut argument = OsString::from(option);
    argument.push(value);
    argument
}

fn folders_in(variable: &str) -> Vec<PathBuf> {
    let value = env::var_os(variable).unwrap_or_default();
    env::split_paths(&value).filter(|folder| !folder.as_os_str().is_empty()).collect()
}

fn has_decoder(folder: &Path) -> bool {
    let mut files = WalkDir::new(folder).max_depth(SEARCHED_DEPTH).into_iter().flatten();
    files.any(|file| file.file_name().to_string_lossy().contains(DECODER_LIBRARY))
}

/// What it prints for `--version`, or nothing if it does not know that option.
fn version_text(path: &Path, supervisor: &Supervisor<'_>) -> Result<String, Error> {
    // Unlike a pipe, a file need not be read while the program runs.
    let output = tempfile::NamedTempFile::new().map_err(Error::at(env::temp_dir()))?;
    let mut command = Command::new(path);
    command.arg("--version").stdin(Stdio::null());
    command.stdout(output.reopen().map_err(Error::at(output.path()))?);
    match supervisor.with_timeout(Some(VERSION_TIMEOUT)).run(&mut command)? {
        Ending::TimedOut | Ending::Interrupted => {
            Err(Error::Refused(format!("{} --version did not finish", path.display())))
        }
        _ => Ok(att_capture::text::decode(
            &fs::read(output.path()).map_err(Error::at(output.path()))?,
        )),
    }
}

/// The major and minor number in a line such as `rocm_version: 7.0.1`.
fn version_in(text: &str, name: &str) -> Option<[u32; 2]> {
    let mut fields = text.lines().filter_map(|line| line.split_once(':'));
    let (_, version) = fields.find(|(own, _)| own.trim() == name)?;
    let mut numbers = version.trim().split('.').map(|part| part.parse().ok());
    Some([numbers.next()??, numbers.next()??])
}
