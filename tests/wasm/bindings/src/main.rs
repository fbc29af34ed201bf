//! Writes the JavaScript through which Node loads a WebAssembly module.

use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [module, directory] = arguments.as_slice() else {
        return Err("usage: write-bindings MODULE DIRECTORY".into());
    };
    Ok(Bindgen::new().input_path(module).nodejs(true)?.generate(directory)?)
}
