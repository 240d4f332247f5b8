//! Prints the device that oclet would use, or says why there is none.

fn main() -> oclet::Result<()> {
    println!("{}", oclet::Device::best()?);
    Ok(())
}
