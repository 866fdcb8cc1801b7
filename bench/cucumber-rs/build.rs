//! Writes the definitions that no suite uses, which bring each program to its total.

use std::path::PathBuf;

/// The definitions in `steps.rs`.
const USED: usize = 4;

fn main() -> std::io::Result<()> {
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for (file, numbers) in [("up_to_50.rs", USED..50), ("up_to_1000.rs", 50..1000)] {
        std::fs::write(folder.join(file), numbers.map(definition).collect::<String>())?;
    }
    println!("cargo::rerun-if-changed=cucumber-rs/build.rs");
    Ok(())
}

fn definition(number: usize) -> String {
    let keyword = ["given", "when", "then"][number % 3];
    format!(
        "#[cucumber::{keyword}(expr = \"shelf {number} holds {{int}} of {{string}}\")]
        fn shelf_{number}(world: &mut Variables, count: u32, item: String) {{
            world.0.insert(item, count.to_string());
        }}\n"
    )
}
