//! Laying the C libraries out as they are installed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{LIBRARIES, Library};
use crate::{build, root, target_folder};

/// What Rust's standard library needs besides libc, and a static library cannot ask for itself.
const SYSTEM_LIBRARIES: [&str; 5] = ["pthread", "dl", "m", "rt", "util"];

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// A folder that does not exist yet [default: target/dist, which is replaced]
    #[arg(long)]
    output: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let folder = options.output.clone().unwrap_or(target_folder().join("dist"));
    ensure!(options.output.is_none() || !folder.exists(), "{} exists", folder.display());
    fs::create_dir_all(folder.with_file_name(""))?;
    let staged = tempfile::tempdir_in(std::path::absolute(&folder)?.with_file_name(""))?;
    lay_out(&staged.path().join("dist"), "release")?;
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::rename(staged.path().join("dist"), &folder)?;
    println!("{}", folder.display());
    Ok(())
}

pub(super) fn lay_out(prefix: &Path, profile: &str) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "ROCm's libraries are for Linux");
    for library in &LIBRARIES {
        install_binaries(library, &build(library.package, profile)?, &prefix.join("lib"))?;
        let headers = Path::new("include").join(library.headers);
        copy_folder(
            &root().join("crates").join(library.package).join(&headers),
            &prefix.join(&headers),
        )?;
        write_pkg_config(library, &prefix.join("lib/pkgconfig"))?;
        write_cmake_package(library, &prefix.join("lib/cmake").join(library.name))?;
    }
    fs::copy(root().join("LICENSE"), prefix.join("LICENSE"))?;
    Ok(())
}

fn install_binaries(library: &Library, built: &Path, folder: &Path) -> Result<()> {
    let Library { name, version, .. } = library;
    let built = built.join(format!("lib{}", name.replace('-', "_")));
    let shared = format!("lib{name}.so.{version}");
    fs::create_dir_all(folder)?;
    fs::copy(built.with_extension("so"), folder.join(&shared))?;
    #[cfg(unix)]
    for link in library.links {
        std::os::unix::fs::symlink(&shared, folder.join(format!("lib{name}.so{link}")))?;
    }
    if library.has_archive {
        fs::copy(built.with_extension("a"), folder.join(format!("lib{name}.a")))?;
    }
    Ok(())
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let copy = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            copy_folder(&entry.path(), &copy)?;
        } else {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}

/// Like the CMake package, it finds the prefix from its own place, so the folder can be moved.
fn write_pkg_config(Library { name, version, .. }: &Library, folder: &Path) -> Result<()> {
    let system = SYSTEM_LIBRARIES.join(" -l");
    let description = format!(
        "prefix=${{pcfiledir}}/../..

Name: {name}
Description: att-decoder's lib{name}.so
Version: {version}
Libs: -L${{prefix}}/lib -l{name}
Libs.private: -l{system}
Cflags: -I${{prefix}}/include
"
    );
    fs::create_dir_all(folder)?;
    Ok(fs::write(folder.join(format!("{name}.pc")), description)?)
}

fn write_cmake_package(library: &Library, folder: &Path) -> Result<()> {
    let Library { name, version, links, .. } = library;
    let soname_version = links[links.len() - 1];
    let mut config = format!(
        r#"get_filename_component(_att_prefix "${{CMAKE_CURRENT_LIST_DIR}}/../../.." ABSOLUTE)
if(NOT TARGET {name}::{name})
  add_library({name}::{name} SHARED IMPORTED)
  set_target_properties({name}::{name} PROPERTIES
    IMPORTED_LOCATION "${{_att_prefix}}/lib/lib{name}.so.{version}"
    IMPORTED_SONAME "lib{name}.so{soname_version}"
    INTERFACE_INCLUDE_DIRECTORIES "${{_att_prefix}}/include")
endif()
"#
    );
    if library.has_archive {
        let system = SYSTEM_LIBRARIES.join(";");
        config += &format!(
            r#"if(NOT TARGET {name}::{name}-static)
  add_library({name}::{name}-static STATIC IMPORTED)
  set_target_properties({name}::{name}-static PROPERTIES
    IMPORTED_LOCATION "${{_att_prefix}}/lib/lib{name}.a"
    INTERFACE_LINK_LIBRARIES "{system}"
    INTERFACE_INCLUDE_DIRECTORIES "${{_att_prefix}}/include")
endif()
"#
        );
    }
    let compatibility = format!(
        r#"set(PACKAGE_VERSION {version})
if(NOT PACKAGE_FIND_VERSION VERSION_GREATER PACKAGE_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
"#
    );
    fs::create_dir_all(folder)?;
    fs::write(folder.join(format!("{name}-config.cmake")), config)?;
    Ok(fs::write(folder.join(format!("{name}-config-version.cmake")), compatibility)?)
}
