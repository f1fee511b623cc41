// Programs with a known cause, and their cures. See patients.c.
use std::collections::VecDeque;
use std::hint::black_box;
use std::io::{BufWriter, Write};
use std::sync::atomic::{AtomicU64, Ordering};

fn boxes(cured: bool) {
    for i in 0..10_000_000u64 {
        if cured {
            black_box(&[i; 4]);
        } else {
            black_box(Box::new([i; 4])); // cause boxes allocation
        }
    }
}

fn backlog(cured: bool) {
    let mut array = vec![1u64; 50_000];
    let mut ends = VecDeque::from(array.clone());
    for _ in 0..50_000 {
        if cured {
            black_box(ends.pop_front());
        } else {
            black_box(array.remove(0)); // cause backlog copying
        }
    }
}

fn journal(cured: bool) {
    let mut file = std::fs::File::create("/dev/null").unwrap();
    let mut buffered = BufWriter::new(file.try_clone().unwrap());
    let out: &mut dyn Write = if cured { &mut buffered } else { &mut file };
    for _ in 0..1_200_000 {
        out.write_all(b"entry\n").unwrap(); // cause journal system_calls
    }
}

#[inline(never)]
fn reject() {
    std::panic::resume_unwind(Box::new(())); // cause rejects exceptions
}

fn rejects(cured: bool) {
    for _ in 0..120_000 {
        if cured {
            black_box(black_box(Err::<(), ()>(())).is_ok());
        } else {
            black_box(std::panic::catch_unwind(reject).is_ok());
        }
    }
}

fn powers(cured: bool) {
    const PRIME: u64 = 1_000_000_007;
    let (prime, mut power) = (black_box(PRIME), 1u64);
    for _ in 0..25_000_000 {
        if cured {
            power = power * 48271 % PRIME;
        } else {
            power = power * 48271 % prime; // cause powers division
        }
    }
    black_box(power);
}

fn energy(cured: bool) {
    let samples = vec![0.5f32; 2048];
    for _ in 0..60_000 {
        let samples = black_box(&samples);
        if cured {
            let mut lanes = [0f32; 8];
            for chunk in samples.chunks_exact(8) {
                lanes.iter_mut().zip(chunk).for_each(|(lane, x)| *lane += x * x);
            }
            black_box(lanes.iter().sum::<f32>());
        } else {
            black_box(samples.iter().map(|x| x * x).sum::<f32>()); // cause energy dependency_chain
        }
    }
}

fn hops(cured: bool) {
    const SIZE: usize = 1 << 18;
    let next: Vec<usize> = black_box((0..SIZE).map(|i| (i * 20077 + 12345) % SIZE).collect());
    let (mut at, mut sum) = (0, 0usize);
    for i in 0..5_000_000 {
        at = next[if cured { i % SIZE } else { at }]; // cause hops pointer_chase
        sum = sum.wrapping_add(at);
    }
    black_box(sum);
}

// The compiler unrolls the outer loop, and gives the load no line.
fn columns(cured: bool) {
    let side = black_box(2048);
    let mut cells = vec![1f64; side * side];
    for _ in 0..6 {
        if cured {
            cells.iter_mut().for_each(|cell| *cell += 1.0);
            continue;
        }
        for x in 0..side {
            for y in 0..side {
                cells[y * side + x] += 1.0; // cause columns strided_access
            }
        }
    }
    black_box(cells);
}

fn tally(cured: bool) {
    let visits = AtomicU64::new(0);
    let work = || {
        let mut own = 0;
        for _ in 0..12_000_000 {
            if cured {
                own = black_box(own + 1);
            } else {
                visits.fetch_add(1, Ordering::Relaxed); // cause tally contention
            }
        }
        visits.fetch_add(own, Ordering::Relaxed);
    };
    std::thread::scope(|scope| {
        scope.spawn(work);
        work();
    });
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let case = match arguments[1].as_str() {
        "boxes" => boxes,
        "backlog" => backlog,
        "journal" => journal,
        "rejects" => rejects,
        "powers" => powers,
        "energy" => energy,
        "hops" => hops,
        "columns" => columns,
        "tally" => tally,
        _ => std::process::exit(2),
    };
    black_box(case)(arguments[2] == "cured");
}
