// Linked at a kernel's address, this stands for a vmlinux.
__asm__(".text\n.globl _text, _stext\n_text:\n_stext:\n.skip 64, 0x90");

struct device {
	long reads;
	long writes;
};

void kernel_helper(struct device *d) { d->writes += BUILD; }
