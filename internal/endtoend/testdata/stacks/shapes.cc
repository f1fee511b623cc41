// A virtual function with no frame, called from a lambda that is inlined.
static volatile long sink;

struct Shape {
	virtual void spin();
};

__attribute__((noipa)) void Shape::spin() {
	for (long i = 0; i < 200000000; i++) sink = sink + 1;
}

__attribute__((noipa)) void draw(Shape *shape) {
	[&] { shape->spin(); }();
	sink = sink + 1;
}

__attribute__((noipa)) void render(Shape *shape) {
	draw(shape);
	sink = sink + 1;
}

int main() {
	Shape shape;
	render(&shape);
}
