/* Makes a file of PAGE_DIRECTORY, which the build defines, a string in the program. */
#pragma once

#define EMBED(symbol, file)                                                         \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" PAGE_DIRECTORY "/" file \
            "\"\n.byte 0\n"                                                         \
            ".popsection");                                                         \
    extern const char(symbol)[] __attribute__((visibility("hidden")))
