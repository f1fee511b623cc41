use std::hint::black_box;

#[inline(never)]
#[no_mangle]
pub fn spin() {
    for i in 0..100_000_000u64 {
        black_box(i);
    }
}

#[inline(never)]
#[no_mangle]
pub fn inner() {
    spin();
    black_box(0);
}

#[inline(never)]
#[no_mangle]
pub fn outer() {
    inner();
    black_box(1);
}

fn main() {
    outer();
    black_box(2);
}
