// Code in the shape of a kernel module: several text sections, and symbols left to the loader.
struct device {
	long reads;
	long writes;
};

extern long jiffies;
extern void kernel_helper(struct device *);
struct device device;

__attribute__((section(".init.text"))) long driver_init(void) { return device.reads = 1; }

__attribute__((section(".text.unlikely"), aligned(64))) long driver_fail(struct device *d) { return d->writes + 1; }

long driver_read(struct device *d)
{
	kernel_helper(d);
	return device.writes + jiffies;
}
