//! Prints every public item and impl in a file of rustdoc's JSON, one on each line.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let json = std::env::args_os().nth(1).ok_or("give the path of rustdoc's JSON file")?;
    // Blanket impls, such as `Into`, come from other crates and change with their versions.
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    api.items().for_each(|item| println!("{item}"));
    Ok(())
}
