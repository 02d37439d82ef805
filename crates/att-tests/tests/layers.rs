//! Above `Sink`, no two modules of a crate import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

const UPPER_CRATES: [&str; 7] = [
    "att-capture",
    "att-analysis",
    "att-export",
    "att-query",
    "att-viewer",
    "att-cli",
    "att-python",
];

/// The code of a file or of all in a folder, without comments and unit tests.
fn code(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
    lines
        .filter(|line| !line.trim_start().starts_with("//"))
        .flat_map(|line| [line, "\n"])
        .collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}

/// The names that follow `crate::`.
fn names_from_the_root(code: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for rest in code.split("crate::").skip(1) {
        match rest.strip_prefix('{') {
            Some(list) => names.extend(
                list.split('}').next().unwrap().split(',').filter_map(|path| words(path).next()),
            ),
            None => names.extend(words(rest).next()),
        }
    }
    names
}

/// For each module of a crate, the others that it imports from, even by way of the crate's root.
fn imports(source: &Path) -> BTreeMap<String, BTreeSet<String>> {
    let paths = fs::read_dir(source).unwrap().map(|entry| entry.unwrap().path());
    let mut modules = BTreeMap::from_iter(
        paths.map(|path| (path.file_stem().unwrap().to_str().unwrap().to_owned(), code(&path))),
    );
    let root = modules.remove("lib").unwrap();
    let mut owners = BTreeMap::from_iter(modules.keys().map(|name| (name.as_str(), name.as_str())));
    for statement in root.split("use ").skip(1).map(|rest| rest.split(';').next().unwrap()) {
        let mut names = words(statement).filter(|&word| word != "self");
        if let Some(module) = names.next().filter(|&first| modules.contains_key(first)) {
            owners.extend(
                names.filter(|name| !modules.contains_key(*name)).map(|name| (name, module)),
            );
        }
    }
    let imported = |(module, code): (&String, &String)| {
        let others =
            names_from_the_root(code).into_iter().filter_map(|name| owners.get(name).copied());
        (module.clone(), others.filter(|other| other != module).map(str::to_owned).collect())
    };
    modules.iter().map(imported).collect()
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let mut circles = Vec::new();
    for name in UPPER_CRATES {
        let mut left = imports(&Path::new("..").join(name).join("src"));
        assert!(left.values().any(|others| !others.is_empty()), "{name}");
        // A module that imports none of those left, or that none of them imports, is in no circle.
        let is_in_no_circle = |left: &BTreeMap<String, BTreeSet<String>>, module: &String| {
            !left[module].iter().any(|other| left.contains_key(other))
                || !left.values().any(|others| others.contains(module))
        };
        while let Some(module) = left.keys().find(|module| is_in_no_circle(&left, module)).cloned()
        {
            left.remove(&module);
        }
        for (module, others) in &left {
            let others = Vec::from_iter(others.iter().filter(|other| left.contains_key(*other)));
            circles.push(format!("{name}: {module} imports {others:?}"));
        }
    }
    assert!(circles.is_empty(), "{}", circles.join("\n"));
}
