//! Imports between the engine's folders go one way, in the order in which `lib.rs` lists them.

use std::fs::{read_dir, read_to_string};
use std::path::Path;

#[test]
fn a_folder_imports_only_from_those_before_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = read_to_string(source.join("lib.rs")).unwrap();
    let modules = root.lines().filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';'));
    let folders: Vec<&str> = modules.filter(|name| source.join(name).is_dir()).collect();
    assert!(folders.len() > 10);
    for (place, folder) in folders.iter().enumerate() {
        for file in read_dir(source.join(folder)).unwrap().map(|entry| entry.unwrap().path()) {
            let text = read_to_string(&file).unwrap();
            let later =
                folders[place + 1..].iter().find(|later| text.contains(&format!("crate::{later}")));
            assert_eq!(later, None, "{}", file.display());
        }
    }
}
