/* Takes a PC from real mode to 64 bits with AVX-512, and calls `main`. It is loaded at 1 MiB, which is ffff:0010. */

#define WRITABLE 3
#define LARGE 0x80

    .section .boot, "ax"
    .code16
start:
    lgdtl %cs:0x10 + segments - start
    mov $0x40620, %eax          /* XSAVE, SSE and 64-bit page tables */
    mov %eax, %cr4
    mov $level4, %eax
    mov %eax, %cr3
    mov $0xC0000080, %ecx       /* Long mode */
    mov $0x100, %eax
    xor %edx, %edx
    wrmsr
    mov $0x80000033, %eax       /* Paging, protection and the FPU */
    mov %eax, %cr0
    ljmpl $8, $wide

    .code64
wide:
    lidt no_handlers
    mov $start, %eax            /* Bochs 2.7 loads a file whole only if its parts are first touched in order. */
1:  mov (%rax), %cl
    add $4096, %eax
    cmp $image_end, %eax
    jb 1b
    xor %ecx, %ecx              /* The registers of x87, SSE, AVX and AVX-512 */
    mov $0xE7, %eax
    xsetbv
    mov $stack, %esp
    call main

/* The first descriptor is never read, so it holds the table's own limit and address. The second is for 64-bit code. */
segments:
    .word 15
    .long segments
    .word 0
    .quad 0x00209A0000000000
no_handlers:
    .fill 10

/* The 256 MiB of memory repeat through the first GiB and the 64th. Nothing else is mapped. */
    .balign 4096
level4:
    .quad level3 + WRITABLE
    .balign 4096, 0
level3:
    .quad level2 + WRITABLE
    .fill 62, 8
    .quad level2 + WRITABLE
    .balign 4096, 0
level2:
    .set page, 0
    .rept 512
    .quad (page % 128) << 21 | LARGE | WRITABLE
    .set page, page + 1
    .endr

    .bss
    .balign 16
    .skip 8 << 20
stack:

    .section .note.GNU-stack, ""
