//! Laying the C libraries out as they are installed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{LIBRARIES, Library};
use crate::{build, root, target_folder};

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
    for Library { package, name, project, headers, version, links, .. } in LIBRARIES {
        let built = build(package, profile)?.join(format!("lib{}.so", name.replace('-', "_")));
        let [lib, include, pkgconfig, cmake] = [
            "lib",
            &format!("include/{headers}"),
            "lib/pkgconfig",
            &format!("lib/cmake/{project}"),
        ]
        .map(|folder| prefix.join(folder));
        [&include, &pkgconfig, &cmake].into_iter().try_for_each(fs::create_dir_all)?;
        let file = format!("lib{name}.so.{version}");
        fs::copy(built, lib.join(&file))?;
        #[cfg(unix)]
        for link in links {
            std::os::unix::fs::symlink(&file, lib.join(format!("lib{name}.so{link}")))?;
        }
        for header in fs::read_dir(root().join("include").join(headers))? {
            let header = header?;
            fs::copy(header.path(), include.join(header.file_name()))?;
        }
        // Both find the prefix from their own place, so the folder can be moved.
        let description = format!(
            "prefix=${{pcfiledir}}/../..\n\nName: {name}\nDescription: att-decoder's lib{name}.so\n\
             Version: {version}\nLibs: -L${{prefix}}/lib -l{name}\nCflags: -I${{prefix}}/include\n"
        );
        fs::write(pkgconfig.join(format!("{name}.pc")), description)?;
        let (target, soname) = (format!("{project}::{name}"), links[links.len() - 1]);
        let config = format!(
            r#"if(NOT TARGET {target})
  get_filename_component(_att_prefix "${{CMAKE_CURRENT_LIST_DIR}}/../../.." ABSOLUTE)
  add_library({target} SHARED IMPORTED)
  set_target_properties({target} PROPERTIES
    IMPORTED_LOCATION "${{_att_prefix}}/lib/{file}"
    IMPORTED_SONAME "lib{name}.so{soname}"
    INTERFACE_INCLUDE_DIRECTORIES "${{_att_prefix}}/include")
endif()
"#
        );
        fs::write(cmake.join(format!("{project}-config.cmake")), config)?;
        let compatibility = format!(
            r#"set(PACKAGE_VERSION {version})
if(NOT PACKAGE_FIND_VERSION VERSION_GREATER PACKAGE_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
"#
        );
        fs::write(cmake.join(format!("{project}-config-version.cmake")), compatibility)?;
    }
    Ok(fs::copy(root().join("LICENSE"), prefix.join("LICENSE")).map(drop)?)
}
