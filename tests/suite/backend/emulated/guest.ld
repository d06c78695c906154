/* The guest lies in memory from 1 MiB on. Bochs zeroes what its file leaves out. */
SECTIONS {
    . = 1M;
    .text : { *(.boot) *(.text* .rodata*) }
    .data : ALIGN(4K) { *(.data* .got*) }
    image_end = .;
    .bss : { *(.bss*) }
    /DISCARD/ : { *(*) }
}

/* Only the baseline calls these, so they lie where nothing is mapped. */
fma = 1 << 30;
fmaf = 1 << 30;
