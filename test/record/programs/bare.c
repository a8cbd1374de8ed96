/* A static program with no writable data. Valgrind's blocks go on after its LOOP and JRCXZ. */
__asm__(
    ".globl _start\n"
    "_start: mov $2, %ecx\n"
    "1: nop\n"
    "   loop 1b\n"
    "   jrcxz 2f\n"
    "   ud2\n"
    "2: inc %ecx\n"
    "   jrcxz 2b\n"
    "   mov $60, %eax\n"
    "   xor %edi, %edi\n"
    "   syscall");
