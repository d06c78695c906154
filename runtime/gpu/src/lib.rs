//! Runs the shaders that kernelc compiles.
