# Calls a function three times, and exits.
	.text
	.globl	_start
	.type	_start, @function
_start:	mov	$3, %ebx
1:	call	step
	dec	%ebx
	jnz	1b
	mov	$60, %eax
	xor	%edi, %edi
	syscall
	.size	_start, . - _start

	.type	step, @function
step:	nop
	ret
	.size	step, . - step

# valgrind takes a file for a program only if it has writable data.
	.data
	.long	0
