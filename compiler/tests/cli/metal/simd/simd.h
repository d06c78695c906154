// Shaders include this, and use nothing from it.
