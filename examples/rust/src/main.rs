//! With `kernelc` installed, `cargo run` builds the kernels and calls them.

use kernelrt::View;

mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

fn main() -> kernelrt::Result<()> {
    // The `_into` form writes results to your own memory.
    let mut y = [0.0; 3];
    kernels::abs_into(&[-1.0, 2.0, -3.0], &mut y)?;
    println!("abs: {y:?}");

    // A number and a row broadcast over a matrix, and the call allocates the result.
    let matrix = View::new(&[1f32, 2.0, 3.0, 4.0, 5.0, 6.0], &[2, 3])?;
    let sum = kernels::axpy(0.5, matrix, &[10f32, 20.0, 30.0])?;
    println!("axpy: {:?} {:?}", sum.shape(), sum.as_slice::<f32>()?);

    let [quotient, remainder] = kernels::divmod(&[7, -7], 2)?;
    println!("divmod: {:?} {:?}", quotient.as_slice::<i32>()?, remainder.as_slice::<i32>()?);
    println!("divmod: {}", kernels::divmod(&[7, -7], 0).unwrap_err());
    Ok(())
}
